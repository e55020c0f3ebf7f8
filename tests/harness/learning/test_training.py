import os
import struct
import subprocess
import sys
import time
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from harness import Context, Pretrained
from harness.core.recipe import Recipe
from harness.learning import training
from harness.learning.batches import inference_batches, training_batches
from harness.learning.losses import total_nll
from harness.learning.vectors import word_vectors
from harness.learning.vocabulary import PAD
from harness.plugins import registry


def smoke_part(name, field, **changes):
    part = getattr(registry.system(name, "smoke")[1], field)
    return replace(part, recipe=Recipe(steps=9, batch_size=8, evaluations=3), **changes)


@pytest.mark.parametrize(
    "part",
    [
        smoke_part("arae-cnn", "model", warm_start=None),
        smoke_part("seq2seq-char", "model"),
        smoke_part("crf-greedy", "filler"),
    ],
    ids=lambda part: type(part).__name__,
)
def test_a_resumed_fit_equals_an_unbroken_one(part, demo, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    corpus, saved, done = demo.corpus.limited(40), [], []
    unbroken = part.fit(corpus, Context.fitting(corpus, save_checkpoint=saved.append))
    resumed = part.fit(corpus, Context.fitting(corpus, checkpoint=saved[3], progress=done.append))
    assert resumed == unbroken
    assert len(done) == 5
    assert part.fit(corpus, Context.fitting(corpus, seed=1)) != unbroken


class Drifting(training.Objective):
    """One weight that rises by 1 a step, and is best on dev at 3."""

    lengths = (1,) * 100

    def __init__(self, scale=1.0):
        self.network, self.scale = torch.nn.Linear(1, 1, bias=False), scale
        torch.nn.init.zeros_(self.network.weight)
        self.optimisers = [torch.optim.SGD(self.network.parameters(), 1)]

    def updates(self, batch, progress):
        yield "drift", -self.scale * self.network.weight.sum(), self.optimisers[0]

    def evaluate(self):
        return {"dev_loss": abs(self.network.weight.item() - 3)}


def test_the_best_weights_on_dev_are_kept_and_patience_ends_the_fit(context):
    objective = Drifting()
    recipe = Recipe(steps=10, anneal=False, clip=5, evaluations=10, patience=2)
    curves = training.train(objective, recipe, context)
    assert objective.network.weight.item() == 3
    assert [point["dev_loss"] for point in curves] == [2, 1, 0, 1, 2]


def test_a_loss_that_is_not_finite_fails_clearly(context):
    with pytest.raises(training.DivergedError, match="drift loss became nan at step 0"):
        training.train(Drifting(float("nan")), Recipe(), context)


class Regression(training.Objective):
    """Least squares, on a device with memory for `room` examples."""

    lengths = (1,) * 40

    def __init__(self, room):
        torch.manual_seed(0)
        self.network, self.examples, self.room = torch.nn.Linear(3, 1), torch.randn(40, 4), room
        self.optimisers = [torch.optim.SGD(self.network.parameters(), 0.1)]

    def updates(self, batch, progress):
        errors = self.network(self.examples[batch, :3]) - self.examples[batch, 3:]
        if len(batch) > self.room:
            # The failure comes in the backward pass, with some gradients already added.
            errors.register_hook(self.run_out)
        yield "train", errors.square().mean() + self.network.bias.square().sum(), self.optimisers[0]

    def run_out(self, gradient):
        self.network.bias.grad = torch.ones(1)
        raise torch.OutOfMemoryError("CUDA out of memory")

    def evaluate(self):
        return {}


def test_a_fit_that_runs_out_of_memory_accumulates_the_same_gradients(context):
    recipe, whole, cramped = Recipe(steps=8, batch_size=11), Regression(11), Regression(3)
    for objective in (whole, cramped):
        training.train(objective, recipe, context)
    assert not whole.network.weight.equal(Regression(11).network.weight)
    torch.testing.assert_close(cramped.network.state_dict(), whole.network.state_dict())
    with pytest.raises(torch.OutOfMemoryError):
        training.train(Regression(0), recipe, context)


def test_a_large_checkpoint_is_saved_less_often(context):
    waits = [training._save(bytes(size), context) - time.monotonic() for size in (10, 2**29)]
    assert waits == pytest.approx([30, 120], abs=1)


def test_batches_cover_every_example_once_with_little_padding():
    lengths = [1 + index * 7 % 30 for index in range(2048)]
    batches = training_batches(lengths, 16, seed=0)
    for epoch in ([next(batches) for _ in range(128)], list(inference_batches(lengths, 200))):
        assert sorted(index for batch in epoch for index in batch) == list(range(2048))
        assert sum(len(batch) * max(lengths[i] for i in batch) for batch in epoch) < 1.1 * sum(
            lengths
        )


def test_glove_and_word2vec_files_give_the_same_vectors(tmp_path):
    vectors = {"cold": (1, 0, 2), "hot": (0, 1, 5), "soup": (3, 3, 1)}
    glove = "".join(f"{word} {' '.join(map(str, values))}\n" for word, values in vectors.items())
    packed = b"".join(
        w.encode() + b" " + struct.pack("<3f", *v) + b"\n" for w, v in vectors.items()
    )
    files = {
        "glove.txt": glove.encode(),
        "word2vec.txt": f"3 3\n{glove}".encode(),
        "word2vec.bin": b"3 3\n" + packed,
    }
    table = torch.tensor(list(vectors.values()), dtype=torch.float32)
    expected = torch.nn.functional.layer_norm(table - table.mean(0), [3], eps=1e-12)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        torch.testing.assert_close(
            word_vectors(Pretrained(tmp_path / name), ["Cold", "hot", "soup"]), expected
        )


def test_alternating_batches_cover_an_epoch_and_any_few_in_a_row_span_the_lengths():
    lengths = np.random.default_rng(0).integers(1, 100, 4000)

    def spread(alternate):
        epoch = list(islice(training_batches(lengths, 16, 0, alternate), 250))
        assert sorted(chain.from_iterable(epoch)) == list(range(4000))
        means = [lengths[batch].mean() for batch in epoch]
        return np.convolve(means, np.ones(5) / 5, "valid").std()

    assert spread(True) < spread(False) / 2


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 2e-2)])
def test_total_nll_and_its_gradient_are_cross_entropy(dtype, tolerance):
    torch.manual_seed(0)
    logits, words = torch.randn(200, 30, dtype=dtype, requires_grad=True), torch.randint(30, (200,))
    found = total_nll(logits, words)
    expected = cross_entropy(logits.double(), words, ignore_index=PAD, reduction="sum")
    assert found.item() == pytest.approx(expected.item(), tolerance / 10)
    gradients = [torch.autograd.grad(loss, logits)[0] for loss in (found, expected)]
    assert torch.allclose(*gradients, atol=tolerance)


def test_an_lstm_trains_in_bfloat16_on_an_avx2_processor():
    script = """
import torch
from harness.learning.recurrent import Lstm

lstm, vectors = Lstm(8, 8), torch.randn(2, 3, 8)
with torch.autocast("cpu", torch.bfloat16):
    states = lstm(vectors)[0]
states.sum().backward()
assert torch.allclose(states.float(), lstm(vectors)[0], atol=0.02) and lstm.weight_ih_l0.grad.any()
"""
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
