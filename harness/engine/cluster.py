"""The cluster's nodes, and actors on them."""

import asyncio
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from harness.console.progress import Progress
from harness.engine.actor import Actor
from harness.engine.capacity import Capacity, Launch, Node, Shape, read_launch
from harness.engine.hardware import Hardware, local_hardware, warn_of_cpu
from harness.engine.startup import ACTOR_ENVIRONMENT, DriverEnvironment
from harness.engine.survey import (
    Survey,
    as_one_machine,
    gpu_problem,
    library_versions,
    survey,
    version_problem,
)
from harness.errors import HarnessError, UnavailableError
from harness.plugins.registry import plugin_paths

SECONDS_BETWEEN_NOTICES = 20
#: How long a machine that is listed in the launcher file, and may be down, holds up a run.
_SECONDS_TO_JOIN = 180


class Member(NamedTuple):
    """A running node."""

    id: str
    address: str
    size: Node
    is_head: bool


class Cluster:
    def __init__(
        self,
        cleanup: ExitStack,
        driver: DriverEnvironment | None,
        progress: Progress,
        patience: float,
    ) -> None:
        """There is a `driver` if this run started Ray on this machine. `patience` is the seconds
        to wait for a node."""
        self._runtime_env = None if driver else _shipping_environment()
        self.close, self._driver = cleanup.pop_all().close, driver
        self._progress, self._patience = progress, patience

    @property
    def is_local(self) -> bool:
        return self._driver is not None

    def members(self) -> list[Member]:
        return [
            Member(
                node["NodeID"],
                node["NodeManagerAddress"],
                Node.of(node["Resources"]),
                "node:__internal_head__" in node["Resources"],
            )
            for node in ray.nodes()
            if node["Alive"]
        ]

    @cached_property
    def launch(self) -> Launch:
        heads = [] if self.is_local else [member for member in self.members() if member.is_head]
        return next(iter(self.ask(heads, read_launch).values()), Launch([], 1))

    def capacity(self) -> Capacity:
        return Capacity([member.size for member in self.members()], self.launch.possible)

    def ask[Value](
        self, members: Sequence[Member], question: Callable[[], Value]
    ) -> dict[Member, Value]:
        """Calls a function on each node. One that leaves meanwhile gives no answer."""
        task = ray.remote(num_cpus=0, runtime_env=self._runtime_env)(_call)
        pending = {
            member: task.options(
                scheduling_strategy=NodeAffinitySchedulingStrategy(member.id, soft=False)
            ).remote(question)
            for member in members
        }
        answers = {}
        for member, reference in pending.items():
            try:
                with suppress(ray.exceptions.TaskUnschedulableError, ray.exceptions.NodeDiedError):
                    answers[member] = ray.get(reference, timeout=self._patience)
            except ray.exceptions.RayError as error:
                raise HarnessError(
                    f"Node {member.address} cannot run style-harness "
                    f"({str(error).strip().splitlines()[-1]}). Install it there as on this machine."
                ) from error
        return answers

    @contextmanager
    def nodes_up(self) -> Iterator[None]:
        """Waits for a node of the kind that will do the work, since it decides the preset."""
        on_gpu, on_cpu = Shape(1, 1), Shape(1, 0)
        if not self._wait(
            "the nodes in the launcher file",
            lambda: (
                bool(self.capacity().room_now(on_gpu))
                or len(self.members()) >= self.launch.least_nodes
            ),
            _SECONDS_TO_JOIN,
        ):
            self._progress.say(
                f"Going on with {len(self.members())} of {self.launch.least_nodes} nodes."
            )
        shape = on_gpu if self.capacity().room(on_gpu) else on_cpu
        if self.capacity().room_now(shape):
            yield
            return
        # The autoscaler adds a node for this reservation, and keeps the node while it stands.
        reservation = ray.util.placement_group([{"CPU": shape.cpus, "GPU": shape.gpu}])
        try:
            wanted = f"a node with {shape}"
            if not self._wait(wanted, lambda: self.capacity().room_now(shape) > 0, self._patience):
                raise UnavailableError(
                    f"The cluster did not provide {wanted} in {self._patience:g} s. "
                    "`ray status` says why, and --timeout waits longer."
                )
            yield
        finally:
            ray.util.remove_placement_group(reservation)

    def _wait(self, what: str, has_come: Callable[[], bool], seconds: float) -> bool:
        notice_at = time.monotonic()
        deadline = notice_at + seconds
        while not has_come():
            if time.monotonic() > deadline:
                return False
            if time.monotonic() >= notice_at:
                self._progress.say(f"Waiting for the cluster to provide {what}.")
                notice_at += SECONDS_BETWEEN_NOTICES
            time.sleep(0.5)
            # In an event loop, Ctrl-C only marks the running task as cancelled.
            with suppress(RuntimeError):
                if (task := asyncio.current_task()) and task.cancelling():
                    raise asyncio.CancelledError
        return True

    def hardware(self) -> Hardware:
        """The nodes that will do the work, as one machine."""
        return local_hardware() if self.is_local else self._nodes_hardware

    @cached_property
    def _nodes_hardware(self) -> Hardware:
        surveys: dict[Member, Survey] = {}
        while not surveys:
            with self.nodes_up():
                surveys = self.ask([m for m in self.members() if m.size.cpus], survey)
        ours = library_versions()
        for member, found in surveys.items():
            if problem := version_problem(found, ours):
                Progress().say(f"Warning: node {member.address}: {problem}")
        hardware = as_one_machine([(m.size, found.hardware) for m, found in surveys.items()])
        for member, found in surveys.items():
            if not (problem := gpu_problem(found.hardware, member.size)):
                continue
            if not hardware.gpus:
                warn_of_cpu(f"Node {member.address}: {problem}")
                break
            if member.size.gpus:
                # The preset would be for GPUs, and this node would take its share of the work.
                raise HarnessError(f"Node {member.address}: {problem}")
        return hardware

    def start_actor(self, shape: Shape) -> Any:
        options = {"num_cpus": shape.cpus, "num_gpus": shape.gpu, "runtime_env": self._runtime_env}
        uses_gpu = bool(self.hardware().gpus)
        return _RemoteActor.options(**options).remote(shape.cpus, uses_gpu, self._driver)


_RemoteActor: Any = ray.remote(Actor)


def _call[Value](function: Callable[[], Value]) -> Value:
    return function()


def _shipping_environment() -> dict[str, Any]:
    """Sends our packages and every plug-in's to the nodes, which then run the code in the keys."""
    from ray._private.runtime_env.py_modules import upload_py_modules_if_needed

    # Only a job's environment takes local folders, and the job may be the user's own.
    with tempfile.TemporaryDirectory() as scratch:
        environment = {"py_modules": plugin_paths(), "env_vars": ACTOR_ENVIRONMENT}
        return upload_py_modules_if_needed(
            environment, include_gitignore=False, scratch_dir=scratch
        )
