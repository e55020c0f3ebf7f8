"""What a run will find, on this machine or on each node, and what to do about each problem."""

from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from harness.console.progress import Progress
from harness.core.presets import Preset
from harness.core.standard import STANDARD_PRESET
from harness.core.task import Task
from harness.engine.capacity import Node
from harness.engine.hardware import BYTES_PER_ACTOR, Hardware
from harness.engine.model_files import models_in
from harness.engine.startup import start
from harness.engine.survey import (
    Disk,
    Survey,
    as_one_machine,
    free_bytes,
    gpu_problem,
    library_versions,
    survey,
    survey_disk,
    version_problem,
)
from harness.errors import HarnessError, UnavailableError
from harness.files.pinned import Files
from harness.pipeline.options import Location, Options
from harness.pipeline.overrides import configure
from harness.plugins import registry
from harness.storage.store import Store

if TYPE_CHECKING:
    from harness.engine.cluster import Cluster

_HERE = "This machine"
_GIB = 2**30
_LEAST_FREE_BYTES = 5 * _GIB
_SHOWN_VERSIONS = ("python", "torch", "transformers", "ray")
_OTHER_FOLDER = {"store": "--store", "models": "HF_HOME", "temporary files": "TMPDIR"}


@dataclass(frozen=True)
class Finding:
    #: This machine, a node, the cluster or the run.
    place: str
    topic: str
    fact: str
    #: What is wrong and how to fix it, or "".
    problem: str = ""


def doctor(
    tasks: Sequence[str | Path | Task] | None = None,
    preset: Preset | None = None,
    address: str | None = None,
    data: Location | None = None,
    store: Location | None = None,
) -> list[Finding]:
    """What a run of every installed system would find. It trains nothing, and fetches no model.

    By default it looks at every installed task, and a corpus that you must supply may be absent.
    """
    options = Options(preset=preset, address=address, data=data, store=store)
    chosen = [registry.task(task) for task in tasks or registry.names("task")]
    opened = Store(store)
    if address:
        with closing(start(address, None, Progress())) as cluster:
            can_grow = cluster.launch.possible or cluster.launch.least_nodes > 1
            with cluster.nodes_up() if can_grow else nullcontext():
                findings = list(_on_cluster(cluster, chosen, preset))
    else:
        found = survey()
        findings = [
            *_machine(_HERE, found, None),
            *_disk(_HERE, survey_disk(_hub_models(chosen, preset or found.hardware.preset))),
            _defaults(found.hardware, preset),
        ]
    findings.append(_room(_HERE, "store", str(opened.root), free_bytes(opened.root)))
    files = Files(options.data_folder, opened.downloads)
    return findings + [_data(task, replace(files, pins=task.pins), bool(tasks)) for task in chosen]


def _on_cluster(
    cluster: Cluster, tasks: Sequence[Task], preset: Preset | None
) -> Iterator[Finding]:
    if possible := cluster.launch.possible:
        sizes = (f"{possible.count(size)} x {size}" for size in dict.fromkeys(possible))
        yield Finding("Cluster", "autoscaler", f"up to {', '.join(sizes)}")
    members = cluster.members()
    missing = len(members) < cluster.launch.least_nodes
    workers = [member for member in members if member.size.cpus]
    problem = ""
    if not workers:
        problem = "No node offers a CPU. Add one with `ray start --address HEAD:PORT`."
    elif missing:
        problem = (
            f"The launcher file lists {cluster.launch.least_nodes}. `ray monitor` says why some "
            "have not joined."
        )
    yield Finding("Cluster", "nodes", f"{len(members)} up, {len(workers)} taking work", problem)
    if not (surveys := cluster.ask(workers, survey)):
        return
    hardware = as_one_machine([(member.size, found.hardware) for member, found in surveys.items()])
    disks = cluster.ask(
        workers, partial(survey_disk, _hub_models(tasks, preset or hardware.preset))
    )
    for member, disk in disks.items():
        place = f"Node {member.address} ({member.id[-6:]})"
        yield from _machine(place, surveys[member], member.size)
        yield from _disk(place, disk)
    yield _defaults(hardware, preset)


def _machine(place: str, found: Survey, declared: Node | None) -> Iterator[Finding]:
    """`declared` is what Ray hands out there. A local run decides that itself."""
    hardware, actors = found.hardware, int(declared.cpus) if declared else found.hardware.slots
    problem = ""
    if found.memory < BYTES_PER_ACTOR:
        problem = f"One actor needs {BYTES_PER_ACTOR // _GIB} GiB. Raise the memory limit."
    elif actors > hardware.slots:
        problem = (
            f"Its cores and memory hold only {hardware.slots}. "
            f"Start Ray there with --num-cpus {hardware.slots}."
        )
    size = f"{found.cores:g} cores, {found.memory / _GIB:.1f} GiB: up to {actors} actor"
    yield Finding(place, "size", size + "s" * (actors > 1), problem)
    problem = gpu_problem(hardware, declared) if declared else hardware.gpu_problem
    yield Finding(place, "GPUs", ", ".join(hardware.gpus) or "none that torch can use", problem)
    shown = ", ".join(f"{name} {found.versions.get(name, 'none')}" for name in _SHOWN_VERSIONS)
    yield Finding(place, "versions", shown, version_problem(found, library_versions()))


def _disk(place: str, disk: Disk) -> Iterator[Finding]:
    if not disk.absent_models:
        yield Finding(place, "models", "all are here")
    else:
        problem = (
            "HF_HUB_OFFLINE is set. Unset it, or run `hf download NAME` where the Hub answers."
        )
        fact = f"to download: {', '.join(disk.absent_models)}"
        yield Finding(place, "models", fact, problem if disk.is_offline else "")
    for (purpose, folder), free in disk.free.items():
        yield _room(place, purpose, folder, free)


def _room(place: str, purpose: str, folder: str, free: int) -> Finding:
    problem = (
        f"That is under {_LEAST_FREE_BYTES // _GIB} GiB. Free some space, or name another folder "
        f"with {_OTHER_FOLDER[purpose]}."
    )
    fact = f"{free / _GIB:.1f} GiB free for {purpose} in {folder}"
    return Finding(place, "disk", fact, problem if free < _LEAST_FREE_BYTES else "")


def _defaults(hardware: Hardware, preset: Preset | None) -> Finding:
    precision = "bfloat16" if hardware.bfloat16 else "float32"
    device = "GPUs" if hardware.gpus else "the CPU"
    return Finding("A run", "preset", f"{preset or hardware.preset}, in {precision}, on {device}")


def _hub_models(tasks: Sequence[Task], preset: Preset) -> list[tuple[str, str | None]]:
    models = set()
    for task in tasks:
        standard = registry.standard(task, preset)
        judged = standard.metrics if standard else ()
        components = [
            *(registry.system(name, preset) for name in registry.names("system")),
            *(registry.metric(n, STANDARD_PRESET if n in judged else preset) for n in task.metrics),
        ]
        for name, component in components:
            models |= models_in(configure(component, name, task, {}, pin=False)[0])
    return [(model.name, model.revision) for model in models if not Path(model.name).exists()]


def _data(task: Task, files: Files, is_asked_for: bool) -> Finding:
    finding = partial(Finding, "Data", task.name)
    if not task.pins:
        try:
            task.load_test(files)
        except HarnessError as error:
            if isinstance(error, UnavailableError) and not is_asked_for:
                return finding(f"not supplied; `harness doctor --tasks {task.name}` says how")
            return finding("cannot be read", str(error))
        return finding("here")
    # Our tasks share one table of pins.
    names = [name for name in task.pins if name.startswith(f"{task.name}/")] or list(task.pins)
    if files.data and (files.data / names[0]).parent.is_dir():
        if absent := [name for name in names if not (files.data / name).is_file()]:
            fix = f"Save {task.pins[absent[0]].url} as {files.data / absent[0]}."
            return finding(f"missing: {', '.join(absent)}", fix)
        return finding("here")
    absent = [name for name in names if not (files.downloads / name).is_file()]
    return finding(f"{len(absent)} of {len(names)} files to download" if absent else "here")
