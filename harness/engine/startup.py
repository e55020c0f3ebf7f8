"""Starting Ray, or joining it, quietly.

By default Ray listens on the machine's network address with no password, and asks the cloud
metadata addresses who it is. A local run listens on loopback, needs a token, and contacts nothing.
"""

import logging
import os
import secrets
import shutil
import signal
import site
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import psutil

from harness.console.progress import Progress
from harness.engine.errors import DEFAULT_TIMEOUT
from harness.engine.hardware import local_hardware
from harness.errors import HarnessError

if TYPE_CHECKING:
    from harness.engine.cluster import Cluster

_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the current folder and build a new environment from it.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_LOCAL = {
    "RAY_AUTH_MODE": "token",
    # Despite its name, this keeps Ray on loopback on Linux too.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
#: Ray reads its token once per process, so every local run of this process has the same one.
_TOKEN = secrets.token_hex(32)

ACTOR_ENVIRONMENT = {
    # glibc would hand each large tensor back to the kernel, and fault it in again next step.
    "MALLOC_MMAP_THRESHOLD_": str(2**28),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    # torch would keep 1,024 shapes' worth of each oneDNN operator, beside oneDNN's own cache.
    "LRU_CACHE_CAPACITY": "64",
    "TOKENIZERS_PARALLELISM": "false",
}


class DriverEnvironment(NamedTuple):
    """What local actors take back from the driver, since Ray's daemons start without it."""

    home: str
    folder: str
    import_path: list[str]


def start(
    address: str | None, actors: int | None, progress: Progress, timeout: float = DEFAULT_TIMEOUT
) -> Cluster:
    with ExitStack() as cleanup, _signal_handler_kept():
        # Ray prints its warnings on standard output, which is for results.
        cleanup.enter_context(redirect_stdout(sys.stderr))
        driver = None
        if not ("ray" in sys.modules and sys.modules["ray"].is_initialized()):
            if address:
                _join(address, cleanup)
            else:
                progress.say("Starting Ray on this machine.")
                import_path = list(map(os.path.abspath, sys.path))
                driver = DriverEnvironment(str(Path.home()), os.getcwd(), import_path)
                _start_local(actors, cleanup)
        from harness.engine.cluster import Cluster

        return Cluster(cleanup, driver, progress, max(timeout, DEFAULT_TIMEOUT))


def _join(address: str, cleanup: ExitStack) -> None:
    if "://" in address:
        raise HarnessError(
            "--address takes the head's HOST:PORT, or auto, on a machine that is a node of the "
            "cluster. From any other machine, use `ray job submit`."
        )
    cleanup.enter_context(_environment(_ALWAYS))
    import ray

    cleanup.callback(ray.shutdown)
    try:
        with tempfile.TemporaryDirectory() as empty, chdir(empty):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise HarnessError(
            f"Cannot join Ray at {address} ({str(error).splitlines()[0]}). Check that this machine "
            "is one of its nodes, with RAY_AUTH_MODE=token and the cluster's token."
        ) from error


def _start_local(actors: int | None, cleanup: ExitStack) -> None:
    cleanup.enter_context(_environment({**_ALWAYS, **_LOCAL, "RAY_AUTH_TOKEN": _TOKEN}))
    import ray
    from ray._private import ray_constants

    if ray_constants.ENABLE_RAY_CLUSTER:
        raise HarnessError(
            "Ray was imported before style-harness could confine it to loopback. Call ray.init() "
            "yourself first, or do not import ray before the run."
        )
    # Ray's socket paths must be short, which rules out the temporary folder of macOS.
    folder = Path(tempfile.mkdtemp(prefix="harness-", dir="/tmp"))
    cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    # A head that finds this file in its HOME does not ask the metadata addresses.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    daemons = {**ACTOR_ENVIRONMENT, "HOME": str(folder), "PYTHONUSERBASE": site.getuserbase()}
    # An actor is killed, and cannot clear away its own temporary files.
    daemons["TMPDIR"] = tempfile.mkdtemp(prefix="harness-")
    cleanup.callback(shutil.rmtree, daemons["TMPDIR"], ignore_errors=True)
    cleanup.callback(_stop_local, set(psutil.Process().children(recursive=True)))
    hardware = local_hardware()
    # Ray puts the current folder first on its workers' path, where a user's tasks.py would
    # hide our package.
    with _environment(daemons), chdir(folder), _explaining_failure():
        ray.init(
            address="local",
            num_cpus=actors or hardware.slots,
            num_gpus=len(hardware.gpus),
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
            # Ray opens this folder to everyone. The one above it keeps them out.
            _temp_dir=str(folder / "r"),
        )


@contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Ray raises plain Exception when its daemons time out.
        reason = str(error).strip().partition("\n")[0]
        raise HarnessError(
            f"Ray did not start ({reason}). If the machine was overloaded, run the command again."
        ) from error


def _stop_local(earlier: set[psutil.Process]) -> None:
    import ray

    children = set(psutil.Process().children(recursive=True)) - earlier
    ours = [child for child in children if _is_ray(child)]
    ours += [process for child in ours for process in _descendants(child)]
    try:
        # The autoscaler's monitor has no work on one machine, and would take a second to stop.
        for process in ours:
            with suppress(psutil.Error):
                if any("/ray/autoscaler/" in word for word in process.cmdline()):
                    process.kill()
        ray.shutdown()
    finally:
        # ray.shutdown does not wait for a worker that is busy in native code.
        for process in ours:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs([p for p in ours if _is_ray(p)], timeout=5)


def _is_ray(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return any("/ray/" in word or word.startswith("ray::") for word in process.cmdline())
    return False


def _descendants(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return process.children(recursive=True)
    return []


@contextmanager
def _signal_handler_kept() -> Iterator[None]:
    """`ray.init` takes over SIGTERM."""
    handler = signal.getsignal(signal.SIGTERM)
    yield
    if callable(handler) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
