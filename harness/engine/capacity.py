"""What the cluster's nodes can hold, now and once the autoscaler has added more."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from harness.core.part import Needs


class Shape(NamedTuple):
    """The resources of one actor."""

    cpus: int
    gpu: float

    def __str__(self) -> str:
        return f"{self.cpus} CPU" + (f" and {self.gpu:g} GPU" if self.gpu else "")


@dataclass(frozen=True)
class Node:
    cpus: float
    gpus: float

    @classmethod
    def of(cls, resources: Mapping[str, float]) -> Node:
        return cls(resources.get("CPU", 0), resources.get("GPU", 0))

    def __str__(self) -> str:
        return f"{self.cpus:g} CPU and {self.gpus:g} GPU"

    def room_for(self, shape: Shape) -> int:
        by_cpus = int(self.cpus // shape.cpus)
        if not shape.gpu:
            return by_cpus
        # Shares fit per device: two GPUs hold two actors of 0.6, not three.
        by_gpus = int(self.gpus) * int(1 / shape.gpu) if shape.gpu < 1 else self.gpus // shape.gpu
        return min(by_cpus, int(by_gpus))


@dataclass(frozen=True)
class Capacity:
    running: list[Node]
    #: The nodes that the autoscaler may have at most.
    possible: list[Node]

    def shape_for(self, needs: Needs) -> Shape:
        has_gpus = any(node.cpus and node.gpus for node in self.running + self.possible)
        return Shape(needs.cpus, needs.gpu if has_gpus or needs.gpu_required else 0)

    def room_now(self, shape: Shape) -> int:
        return sum(node.room_for(shape) for node in self.running)

    def room(self, shape: Shape) -> int:
        return max(self.room_now(shape), sum(node.room_for(shape) for node in self.possible))

    def refusal(self, shape: Shape) -> str:
        offered = "; ".join(sorted(set(map(str, self.running + self.possible))))
        return f"it needs {shape} on one node, and the nodes offer {offered}"


class Launch(NamedTuple):
    """What the cluster's launcher file promises."""

    #: Empty if the cluster cannot grow, or its nodes' sizes are not stated.
    possible: list[Node]
    #: The head, and the workers that are always kept.
    least_nodes: int


def read_launch() -> Launch:
    """Call it on the head, where `ray up` leaves its file. Ray has no call for the node types."""
    import yaml

    path = Path.home() / "ray_bootstrap_config.yaml"
    config = yaml.safe_load(path.read_text()) if path.is_file() else None
    return launch_from(config or {})


def launch_from(config: Mapping[str, Any]) -> Launch:
    most = config.get("max_workers", 0)
    workers: list[Node] = []
    head: list[Node] = []
    least = 0
    for name, node_type in config.get("available_node_types", {}).items():
        least += node_type.get("min_workers", 0)
        if (node := Node.of(node_type.get("resources") or {})).cpus:
            is_head = name == config.get("head_node_type")
            head += [node] * is_head
            count = node_type.get("max_workers", 0 if is_head else most)
            workers += [node] * min(count, config.get("max_workers", count))
    return Launch(head + workers if workers else [], 1 + least)
