"""Ray's own autoscaler, with local processes for nodes."""

import json
import time

import pytest

from benchmarks.testbed import PLACES, autoscaling_head, namespaces_work
from tests.harness.engine import stand_in_gpu

pytestmark = pytest.mark.skipif(not namespaces_work(), reason="needs root, to make namespaces")

#: No shard ends until two nodes have each taken one.
SYSTEM = """
import os, pathlib, time, ray
def where(texts, target):
    pathlib.Path("/mnt/seen", ray.get_runtime_context().get_node_id()).touch()
    while len(os.listdir("/mnt/seen")) < 2:
        time.sleep(0.2)
    return texts
"""


def test_nodes_come_decide_the_preset_grow_in_number_and_go():
    with autoscaling_head() as (head, start):
        # Only the nodes have the GPU. The driver has none.
        gpu = stand_in_gpu.install(head.path("gpu"), ["Tesla T4"], seen_at="/mnt/gpu")
        start({"CPU": 1, "GPU": 1}, most=2, path=gpu["PYTHONPATH"])
        head.shell("mkdir seen job")
        head.path("job/mine.py").write_text(SYSTEM)
        run = head.start(
            *("harness", "run", "--systems", "job/mine.py:where", "--tasks", "demo", *PLACES),
            *("--metrics", "self_bleu", "--limit", "1", "--address", "auto"),
        )
        said = run.communicate(timeout=600)[1]
        assert run.returncode == 0, said
        assert "Waiting for the cluster to provide a node with 1 CPU and 1 GPU." in said
        assert "paper), in float32" in said and "Warning" not in said
        assert len(list(head.path("seen").iterdir())) == 2
        (board,) = head.path("boards").glob("demo*.json")
        assert "Tesla T4" in json.loads(board.read_text())["method"]["hardware"]

        # The autoscaler reads its file again in each round.
        config = json.loads(head.path("ray_bootstrap_config.yaml").read_text())
        head.path("new.yaml").write_text(json.dumps(config | {"idle_timeout_minutes": 0.01}))
        head.shell("mv new.yaml ray_bootstrap_config.yaml")
        deadline = time.monotonic() + 180
        while len(head.processes("raylet/raylet")) > 1:
            assert time.monotonic() < deadline, "the idle nodes are still up"
            time.sleep(1)
