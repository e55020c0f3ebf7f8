"""Every system and judge off the CPU: on a stand-in device, and on a GPU where there is one."""

import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from benchmarks.gpu.trial import components, demo_trial
from harness import Pretrained
from harness.core.pretrained import MINILM
from harness.core.settings import with_models
from tests.second_device import second_device
from tests.support import ROOT

COMPONENTS = components("smoke", steps=2)
# The `paper` preset has another filler and guide, which small models can stand for.
PAPER = components("paper", steps=2)["crf-greedy"]
COMPONENTS["crf-greedy, paper"] = with_models(
    replace(PAPER, filler=replace(PAPER.filler, recipe=COMPONENTS["crf-greedy"].filler.recipe)),
    lambda _: MINILM,
)
NAME = "finetune:facebook/bart-base"
COMPONENTS[NAME] = with_models(COMPONENTS[NAME], lambda _: Pretrained("google-t5/t5-small"))


@pytest.fixture(scope="module")
def trial(demo):
    return demo_trial(demo, "cuda", "float32", sentences=24)


def test_the_stand_in_refuses_what_cuda_would():
    with second_device() as device:
        layer, here = torch.nn.Linear(2, 2).to(device), torch.ones(2)
        there = layer(here.to(device)).detach()
        assert there.is_cuda and there[torch.tensor([0])].is_cuda and (there.cpu() + here).is_cpu
        for mistake in (lambda: layer(here), lambda: here[there > 0], there.numpy):
            with pytest.raises((RuntimeError, TypeError), match="device"):
                mistake()


@pytest.mark.parametrize("name", COMPONENTS)
def test_it_fits_resumes_and_runs_on_a_second_device(name, trial):
    with second_device():
        assert trial.check(COMPONENTS[name]).startswith(("100%", "scores within 0.00"))


def test_the_gpu_check_passes_on_a_gpu(gpu_environment):
    command = [sys.executable, "-m", "benchmarks.gpu", "--steps", "3"]
    subprocess.run(command, env=gpu_environment, cwd=ROOT, check=True)


def test_a_run_takes_a_gpu(gpu_environment, places):
    places("run", "--systems", "all", "--tasks", "demo", "--preset", "smoke", env=gpu_environment)
    (board,) = places.out.glob("demo*.json")
    assert "an actor" not in places.rows(board.stem)["arae"]["ran_on"]
