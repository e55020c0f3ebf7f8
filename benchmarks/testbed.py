"""A real Ray cluster on one Linux machine, for tests. It needs root.

Each node has its own network, mount and process namespaces, and a private disk at /mnt. A bridge
joins them, and no route leads out. Workers cannot see this project's code, so they run only what
reaches them through Ray. They do share the model cache, which stands in for the Hub.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

import psutil

ADDRESS = "10.77.0.1:6379"
PLACES = ["--store", "/mnt/store", "--out", "/mnt/boards"]
_UNSHARE = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]


def namespaces_work() -> bool:
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        return False
    probe = [*_UNSHARE, "ip", "link", "add", "switch", "type", "bridge"]
    return subprocess.run(probe, capture_output=True).returncode == 0


class Machine:
    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = environment
        # A shell as the first process reaps what Ray's daemons leave behind.
        self._holder = psutil.Popen([*_UNSHARE, "sh", "-c", "while :; do sleep 1; done"])
        while not (children := self._holder.children()) or not children[0].children():
            time.sleep(0.01)
        self.pid = children[0].pid
        self.shell("ip link set lo up; mount -t tmpfs disk /mnt; mount -t tmpfs shm /dev/shm")

    def start(self, *command: str) -> psutil.Popen:
        inside = f"nsenter --target {self.pid} --net --mount --pid env -C /mnt".split()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return psutil.Popen([*inside, *command], env=self.environment, **pipes)

    def run(self, *command: str, status: int = 0) -> str:
        process = self.start(*command)
        output, errors = process.communicate(timeout=600)
        assert process.returncode == status, f"{command}\n{output}\n{errors}"
        return errors if status else output

    def shell(self, script: str) -> str:
        return self.run("sh", "-ec", script)

    def path(self, name: str) -> Path:
        """A file of its private disk, as seen from outside."""
        return Path(f"/proc/{self.pid}/root/mnt", name)

    def actors(self) -> list[psutil.Process]:
        return self.processes("ray::Actor")

    def processes(self, program: str) -> list[psutil.Process]:
        family = psutil.Process(self.pid).children(recursive=True)
        return [
            p
            for p in psutil.process_iter(["cmdline"])
            if p in family and program in "".join((p.info["cmdline"] or ())[:1])
        ]

    def power_off(self) -> None:
        if self._holder.poll() is None:
            self._holder.kill()
            self._holder.wait()


class Testbed:
    __test__ = False

    def __init__(self, cleanup: ExitStack) -> None:
        from huggingface_hub.constants import HF_HOME

        self._cleanup, self._count = cleanup, 0
        self._environment = {
            **{name: value for name, value in os.environ.items() if "CUDA" not in name},
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            **dict.fromkeys(("HOME", "TMPDIR", "RAY_TMPDIR"), "/mnt"),
            "HF_HOME": HF_HOME,
            "HF_HUB_OFFLINE": "1",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(16),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
            # Notice a dead node in a few seconds.
            "RAY_health_check_period_ms": "1000",
            "RAY_health_check_failure_threshold": "3",
        }
        self.head = self._machine()
        self.head.shell("ip link add switch up type bridge; ip addr add 10.77.0.1/24 dev switch")
        self.head.path("ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        self.workers: list[Machine] = []

    def _machine(self) -> Machine:
        machine = Machine(self._environment)
        self._cleanup.callback(machine.power_off)
        return machine

    def start_ray(self, machine: Machine, number: int, *options: str, variables: str = "") -> None:
        # Ray's daemons would hold our pipes open.
        common = f"--node-ip-address 10.77.0.{number} --object-store-memory 300000000"
        start = f"{variables} ray start {common} {' '.join(options)}"
        machine.shell(f"{start} >ray.log 2>&1 || {{ cat ray.log; exit 1; }}")

    def add_machine(self) -> tuple[Machine, int]:
        """A machine on the bridge, and the last number of its address."""
        worker, self._count = self._machine(), self._count + 1
        number = self._count + 1
        link = f"link add n{number} master switch up type veth peer name eth0 netns {worker.pid}"
        subprocess.run(
            ["nsenter", "--target", str(self.head.pid), "--net", "ip", *link.split()], check=True
        )
        worker.shell(f"ip addr add 10.77.0.{number}/24 dev eth0; ip link set eth0 up")
        return worker, number

    def add_worker(self, cpus: int, gpus: int) -> Machine:
        worker, number = self.add_machine()
        for package in ("harness", "systems", "tasks"):
            worker.run(
                "mount", "-t", "tmpfs", "hidden", str(Path(find_spec(package).origin).parent)
            )
        self.start_ray(worker, number, f"--address {ADDRESS} --num-cpus {cpus} --num-gpus {gpus}")
        self.workers.append(worker)
        return worker

    def results(self, task: str) -> dict[str, object]:
        """Every row's outputs and scores, to compare between runs."""
        script = (
            "import harness, sys;"
            "frame = harness.sentence_scores(sys.argv[1], store='/mnt/store');"
            "print(frame.to_json(orient='values'))"
        )
        rows = json.loads(self.head.path(f"boards/{task}.json").read_text())["rows"]
        scores = {row["system"]: row["metrics"] for row in rows}
        return {
            "sentences": json.loads(self.head.run("python", "-c", script, task)),
            "scores": scores,
        }

    def forget_results(self) -> None:
        self.head.shell("rm -rf /mnt/store /mnt/boards")


@contextmanager
def cluster(workers: Sequence[tuple[int, int]], dashboard: bool = False) -> Iterator[Testbed]:
    """A head that runs no work, and a worker for each pair of CPU and GPU counts."""
    with ExitStack() as cleanup:
        testbed = Testbed(cleanup)
        testbed.start_ray(testbed.head, 1, f"--head --num-cpus 0 --include-dashboard {dashboard}")
        for cpus, gpus in workers:
            testbed.add_worker(cpus, gpus)
        yield testbed


@contextmanager
def autoscaling_head() -> Iterator[tuple[Machine, Callable[..., None]]]:
    """A machine, and a function that starts on it a head with no CPUs and Ray's autoscaler.

    The nodes that the autoscaler adds are processes on that machine.
    """

    def start(resources: dict[str, int], most: int, path: str) -> None:
        """The nodes look for programs and modules in `path` first."""
        head_id = "f" * 51 + "00000"
        provider = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
        resources = {**resources, "object_store_memory": 100_000_000}
        config = {
            "cluster_name": "test",
            "max_workers": most,
            "idle_timeout_minutes": 10,
            "provider": {
                "type": "external",
                "module": provider,
                "gcs_address": ADDRESS,
                "launch_multiple": True,
                "disable_node_updaters": True,
            },
            "head_node_type": "ray.head.default",
            "available_node_types": {
                "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}},
                "worker": {"resources": resources, "node_config": {}},
            },
            "file_mounts": {},
            "cluster_synced_files": [],
            "initialization_commands": [],
            **{f"{kind}setup_commands": [] for kind in ("", "head_", "worker_")},
            **{f"{kind}_start_ray_commands": [] for kind in ("head", "worker")},
        }
        testbed.head.path("ray_bootstrap_config.yaml").write_text(json.dumps(config))
        # `ray up` starts version 2 of the autoscaler.
        variables = (
            "RAY_FAKE_CLUSTER=1 RAY_enable_autoscaler_v2=1 AUTOSCALER_UPDATE_INTERVAL_S=2 "
            f"RAY_CLOUD_INSTANCE_ID={head_id} RAY_OVERRIDE_NODE_ID_FOR_TESTING={head_id} "
            "RAY_health_check_failure_threshold=60 "
            f"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 PATH={path}:$PATH PYTHONPATH={path}"
        )
        options = "--head --num-cpus 0 --include-dashboard False"
        file = "--autoscaling-config /mnt/ray_bootstrap_config.yaml"
        testbed.start_ray(testbed.head, 1, options, file, variables=variables)

    with ExitStack() as cleanup:
        testbed = Testbed(cleanup)
        yield testbed.head, start
