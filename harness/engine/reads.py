"""Records what a user's code reads, so that a later run can tell whether any of it has changed.

It sees what goes through Python: modules, files, folder listings and environment variables. A
file that native code opens by itself, or a server's answer, is left to the probe sentences.
"""

import os
import sys
import sysconfig
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.digest import digest, digest_path

#: The state of each thing that was read, by `KIND:NAME`.
Reads = dict[str, str]
#: Among the reads of code that has called a server or another program.
CALLS_OUT = "outside:"

#: A larger file is known by its size and time, since hashing it would take longer than loading it.
_LARGEST_HASHED = 2**25
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/")
#: These differ between any two runs, and code that copies the whole environment reads them.
_VOLATILE_VARIABLES = ("RAY_", "OLDPWD", "SHLVL", "TMPDIR", "LD_PRELOAD", "SPT_NOENV")


class ReadLog:
    """One per process, since an audit hook can never be removed."""

    def __init__(self) -> None:
        self._environment, self._import_path = dict(os.environ), list(filter(None, sys.path))
        self._reads: Reads = {}
        self._written: set[str] = set()
        self._reported: set[str] = set()
        self._pause = threading.local()
        sys.addaudithook(self._on_event)
        self._watch_stat()
        self._watch_environment()

    def news(self) -> tuple[Reads, list[str]]:
        """The reads since the last call, and those of files that the code itself has written."""
        with self._paused():
            for module in list(sys.modules.values()):
                file = getattr(module, "__dict__", {}).get("__file__")
                if isinstance(file, str) and not is_standard_library(file):
                    self._note(self._module_read(file))
        fresh = {read: self._reads[read] for read in set(self._reads) - self._reported}
        self._reported |= fresh.keys()
        written = set(map(os.path.abspath, list(self._written)))
        files = (read for read in list(self._reads) if read.startswith("file:"))
        return fresh, [read for read in files if os.path.abspath(read[5:]) in written]

    def first_change(self, reads: Mapping[str, str]) -> str:
        """The name of something that is no longer as it was read, or ""."""
        with self._paused():
            changed = (read for read, state in reads.items() if self._state(read) != state)
            return next(changed, "").partition(":")[2]

    def _state(self, read: str) -> str:
        kind, _, name = read.partition(":")
        try:
            if kind == "variable":
                return digest(self._environment.get(name))
            if kind == "folder":
                return digest(sorted(set(os.listdir(name)) - {"__pycache__"}))
            if kind == "module":
                paths = (Path(folder, name) for folder in self._import_path)
                return _file_state(next(filter(Path.exists, paths), Path(name)))
            return _file_state(Path(name)) if kind == "file" else ""
        except OSError, ValueError:
            return "absent"

    def _module_read(self, file: str) -> str:
        """By its place on the import path, which stays the same on any node and in any run."""
        folders = [folder for folder in self._import_path if file.startswith(folder + os.sep)]
        return f"module:{file[len(max(folders, key=len)) + 1 :]}" if folders else f"file:{file}"

    def _note(self, read: str) -> None:
        if read not in self._reads:
            with self._paused():
                self._reads[read] = self._state(read)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or getattr(self._pause, "on", False) or _is_importing():
            return
        if event == "socket.connect":
            self._note(CALLS_OUT)
        elif event in ("subprocess.Popen", "os.system"):
            self._note(CALLS_OUT)
            command = arguments[1 if event == "subprocess.Popen" else 0]
            for word in command if isinstance(command, list | tuple) else [command]:
                for path in filter(os.path.isfile, [word, *os.fsdecode(word).split()]):
                    self._note(f"file:{os.fsdecode(path)}")
        elif event == "os.rename":
            self._written.add(os.fsdecode(arguments[1]))
        elif not isinstance(arguments[0], int):
            path = os.fsdecode(arguments[0] or ".")
            if event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT):
                self._written.add(path)
            elif not path.startswith(_SYSTEM_FOLDERS):
                self._note(f"{'folder' if event in _LISTINGS else 'file'}:{path}")

    @staticmethod
    def _watch_stat() -> None:
        """Libraries ask whether a model's file exists, and then hand it to native code."""
        stat = os.stat

        def watched(path: Any, **options: Any) -> os.stat_result:
            sys.audit("os.stat", path)
            return stat(path, **options)

        for supporting in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            supporting.add(watched)
        os.stat = watched

    def _watch_environment(self) -> None:
        note = self._note

        class Watched(os._Environ):
            def __getitem__(self, name: str) -> str:
                if name != "_" and not str(name).startswith(_VOLATILE_VARIABLES):
                    note(f"variable:{name}")
                return super().__getitem__(name)

            def copy(self) -> dict[str, str]:
                return {name: os._Environ.__getitem__(self, name) for name in self}

            def items(self) -> Any:
                # HTTP clients look through all of it for a proxy.
                return self.copy().items()

        os.environ.__class__ = Watched

    @contextmanager
    def _paused(self) -> Iterator[None]:
        was_on, self._pause.on = getattr(self._pause, "on", False), True
        try:
            yield
        finally:
            self._pause.on = was_on


_LISTINGS = {"os.listdir", "os.scandir"}
_EVENTS = {
    *_LISTINGS,
    *(
        "open",
        "os.stat",
        "os.rename",
        "sqlite3.connect",
        "socket.connect",
        "subprocess.Popen",
        "os.system",
    ),
}


def is_installed(file: str) -> bool:
    return "/site-packages/" in file or "/dist-packages/" in file


def is_standard_library(file: str) -> bool:
    return file.startswith(_STANDARD_LIBRARY) and not is_installed(file)


def _is_importing() -> bool:
    """Whether the import system, looking for modules and their metadata, raised the event."""
    caller = sys._getframe(2).f_globals.get("__name__", "")
    return caller.startswith(
        ("importlib._bootstrap", "_frozen_importlib", "importlib.metadata", "importlib_metadata")
    )


def _file_state(path: Path) -> str:
    if not path.is_file():
        # Code often makes the folder that it has just looked for.
        return "absent"
    status = path.stat()
    if status.st_size > _LARGEST_HASHED:
        return f"{status.st_size} bytes at {status.st_mtime_ns}"
    return digest_path(path)
