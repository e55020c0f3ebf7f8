"""Copying a local model, with this process as the node. test_cluster.py has real nodes."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import Part, Pretrained, System
from harness.console.progress import Progress
from harness.engine import model_files
from harness.engine.errors import JobError
from harness.engine.jobs import Setup, TransferShard


@dataclass(frozen=True)
class Weights(Part):
    model: Pretrained
    fit = load = None


@dataclass(frozen=True)
class Reading(System):
    weights: Weights
    load = None


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(model_files, "_CHUNK_BYTES", 2)
    for folder in ("layers", "empty"):
        (tmp_path / "model" / folder).mkdir(parents=True)
    (tmp_path / "model/layers/weights").write_text("right")
    part = Weights(Pretrained(tmp_path / "model").pinned())
    return TransferShard(Setup("", "key", Reading(part), None, 0, "float32", {part: "k"}), [], "")


def send(job, original_on_node):
    """The node sees `original_on_node` in the driver's file."""
    file = Path(job.setup.component.weights.model.name, "layers/weights")

    async def call(function, *arguments):
        on_driver = file.read_text()
        file.write_text(original_on_node)
        result = function(*arguments)
        file.write_text(on_driver)
        return result

    actor = SimpleNamespace(call=SimpleNamespace(remote=call))
    sending = model_files.ModelSender(Progress()).send(job.setup, actor, "node")
    return model_files.relocated(job, asyncio.run(sending)).setup


def test_a_node_with_other_files_at_the_path_gets_one_copy(job, capsys):
    for setup in (send(job, "wrong"), send(job, "wrong")):
        part = setup.component.weights
        assert part.model != job.setup.component.weights.model and setup.part_keys == {part: "k"}
        assert Path(part.model.name, "layers/weights").read_text() == "right"
    assert capsys.readouterr().err.count("Copying") == 1


def test_a_shared_disk_needs_no_copy(job):
    assert send(job, "right") == job.setup


def test_a_model_that_changes_during_the_run_is_refused(job, tmp_path):
    (tmp_path / "model/layers/weights").write_text("newer")
    with pytest.raises(JobError, match="changed during the run"):
        send(job, "wrong")
