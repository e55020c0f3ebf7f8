"""Three real Ray nodes that share no disk."""

import json

import pytest

from benchmarks import chaos
from benchmarks.testbed import ADDRESS, PLACES, cluster, namespaces_work

pytestmark = pytest.mark.skipif(
    not namespaces_work(), reason="needs root, to make network namespaces"
)

PINNED = """
import json, os, sys, time
import harness, ray
from dataclasses import dataclass

def system(share):
    @dataclass(frozen=True)
    class Reporting(harness.System):
        needs = harness.Needs(gpu=share)
        name: str

        def load(self, context):
            def transfer(texts, target):
                start = time.time()
                time.sleep(0.3)
                node = ray.get_runtime_context().get_node_id()
                seen = os.environ["CUDA_VISIBLE_DEVICES"]
                return [json.dumps([node, seen, ray.get_gpu_ids(), share, start, time.time()])]
            return transfer
    return Reporting

systems = {f"s{i}": system(share)(f"s{i}") for i, share in enumerate([1, 0.5, 0.5, 1, 0, 0.5])}
options = dict(store="/mnt/store", limit=2)
outcome = harness.run(
    systems, "demo", metrics=["bleu"], shard_size=1, address=sys.argv[1], out="/mnt/out", **options
)
assert not outcome.problems, outcome.problems
results = [result for name in systems for result in harness.results("demo", name, **options)]
print(json.dumps([json.loads(result.text) for result in results]))
"""

LOCAL_MODEL = """
import json, sys
import harness
from dataclasses import asdict, dataclass
from pathlib import Path
from harness.api.diagnosing import doctor

@dataclass(frozen=True)
class Weights(harness.Part):
    needs = harness.Needs(gpu=0)
    model: harness.Pretrained

    def read(self):
        return Path(self.model.name, "layers/weights").read_text()

    def fit(self, corpus, context):
        return harness.Artifact({"seen": self.read().encode()})

    def load(self, artifact, context):
        return artifact.files["seen"].decode() + " " + self.read()

@dataclass(frozen=True)
class Reading(harness.System):
    needs = harness.Needs(gpu=0)
    weights: Weights

    def load(self, context):
        return lambda texts, target: [context.use(self.weights)] * len(texts)

options = dict(store="/mnt/store", limit=2)
systems = {"reading": Reading(Weights(harness.Pretrained("model")))}
outcome = harness.run(
    systems, "demo", metrics=["self_bleu"], shard_size=1, address=sys.argv[1], **options
)
assert not outcome.problems, outcome.problems
texts = [result.text for result in harness.results("demo", "reading", **options)]
findings = doctor(["demo"], address=sys.argv[1], store="/mnt/store")
print(json.dumps([texts, list(map(asdict, findings))]))
"""


@pytest.fixture(scope="module")
def testbed():
    with cluster([(1, 0), (1, 0)], dashboard=True) as testbed:
        yield testbed


@pytest.fixture(scope="module")
def unbroken(testbed):
    return chaos.unbroken_run(testbed)


def test_three_nodes_give_what_one_actor_gives_with_other_shards(testbed, unbroken):
    testbed.forget_results()
    testbed.head.run(*chaos.RUN, "--actors", "1", "--shard-size", "64")
    assert testbed.results("demo") == unbroken[0]


@pytest.mark.parametrize("victim", chaos.VICTIMS)
def test_a_kill_changes_nothing(victim, testbed, unbroken):
    expected, seconds = unbroken
    attempts = (chaos.broken_run(testbed, victim, seed, seconds / seed) for seed in range(1, 6))
    assert next(filter(None, attempts)) == expected


def test_a_submitted_job_runs_a_users_file_on_the_workers(testbed):
    testbed.forget_results()
    testbed.head.shell("mkdir job")
    testbed.head.path("job/helper.py").write_text("SUFFIX = ' indeed'")
    testbed.head.path("job/own.py").write_text(
        "import os, helper\n"
        "def add(texts, target):\n"
        "    assert not os.path.exists('/mnt/store')\n"
        "    return [text + helper.SUFFIX for text in texts]\n"
    )
    run = [
        "harness",
        "run",
        "--systems",
        "own.py:add",
        "--tasks",
        "demo",
        "--metrics",
        "bleu",
        "--address",
        "auto",
    ]
    testbed.head.run(
        "ray",
        "job",
        "submit",
        "--address",
        "http://127.0.0.1:8265",
        "--working-dir",
        "job",
        "--",
        *run,
        *PLACES,
    )
    outputs = testbed.head.run("harness", "outputs", "--task", "demo", "--system", "add", *PLACES)
    assert outputs.count(" indeed\n") == 200


def test_a_local_model_reaches_the_workers_and_the_doctor_sees_each(testbed):
    testbed.forget_results()
    testbed.head.shell("mkdir -p model/layers model/empty; printf right > model/layers/weights")
    # Other files under the same path must not be taken for it.
    testbed.workers[0].shell("mkdir -p model/layers; printf wrong > model/layers/weights")
    testbed.head.path("local.py").write_text(LOCAL_MODEL)
    texts, findings = json.loads(testbed.head.run("python", "local.py", ADDRESS))
    assert texts == ["right right"] * 4
    sizes = [finding for finding in findings if finding["topic"] == "size"]
    assert len({finding["place"] for finding in sizes}) == len(testbed.workers)
    assert all("up to 1 actor" in finding["fact"] and not finding["problem"] for finding in sizes)


def test_actors_see_only_their_own_gpu_and_none_is_oversubscribed(testbed):
    testbed.forget_results()
    testbed.add_worker(cpus=4, gpus=2)
    testbed.head.path("pinned.py").write_text(PINNED)
    jobs = json.loads(testbed.head.run("python", "pinned.py", ADDRESS))
    assert len(jobs) == 24
    for node, seen, given, share, start, _ in jobs:
        assert seen == ",".join(map(str, given)) and len(given) == bool(share)
        at_once = [
            other[3] for other in jobs if other[:2] == [node, seen] and other[4] <= start < other[5]
        ]
        assert sum(at_once) <= 1
    assert {job[1] for job in jobs} == {"", "0", "1"}
