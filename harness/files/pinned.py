"""Public files at a fixed commit: read from the user's folder, or downloaded and verified."""

import csv
import hashlib
import os
import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from harness.console.progress import Progress
from harness.digest import digest_path
from harness.errors import HarnessError, UnavailableError
from harness.files.atomic import replacing
from harness.files.formats import MAX_FILE_BYTES, read_bytes

if TYPE_CHECKING:
    from harness.files.downloading import Downloader

DEFAULT_HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Pin:
    repository: str
    commit: str
    path: str
    git_blob_sha1: str

    @property
    def url(self) -> str:
        host = os.environ.get("HARNESS_MIRROR", DEFAULT_HOST).rstrip("/")
        return f"{host}/{self.repository}/{self.commit}/{self.path}"

    def matches(self, data: bytes) -> bool:
        blob = hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False)
        return blob.hexdigest() == self.git_blob_sha1


def read_pins(table: Path) -> dict[str, Pin]:
    with table.open(encoding="utf-8") as file:
        return {row.pop("file"): Pin(**row) for row in csv.DictReader(file, delimiter="\t")}


@dataclass
class Files:
    """Finds files by their names in a `--data` folder, such as `yelp/sentiment.dev.0`."""

    data: Path | None
    downloads: Path
    pins: Mapping[str, Pin] = field(default_factory=dict)
    progress: Progress = field(default_factory=Progress)
    #: The user's files that are not the pinned ones.
    differing: list[str] = field(default_factory=list)
    _downloader: Downloader | None = field(default=None, init=False)

    def path(self, name: str) -> Path:
        pin = self.pins[name]
        if not self.data or not (self.data / name).parent.is_dir():
            return self._download(name, pin)
        path = self.data / name
        if not path.is_file():
            raise HarnessError(f"{path} is missing. Save {pin.url} there.")
        if not pin.matches(read_bytes(path)):
            self.differing.append(name)
        return path

    def supplied(self, corpus: str, folder: str) -> Path:
        """A folder of a corpus that is never downloaded. The user's copy is a folder or zip file
        whose name begins with `corpus`, in the data folder or one level down."""
        candidates = [*self.data.glob("*"), *self.data.glob("*/*")] if self.data else []
        for copy in sorted(path for path in candidates if path.name.lower().startswith(corpus)):
            root = self._unzipped(copy) if copy.suffix.lower() == ".zip" else copy
            for found in sorted(root.glob(f"**/{folder}")):
                if "__MACOSX" not in found.parts:
                    return found
        raise UnavailableError(f"There is no copy of {corpus} with {folder} in the data folder.")

    def _unzipped(self, archive: Path) -> Path:
        folder = self.downloads / "unzipped" / digest_path(archive)
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                try:
                    with zipfile.ZipFile(archive) as zipped:
                        if sum(member.file_size for member in zipped.infolist()) > MAX_FILE_BYTES:
                            raise OSError("it holds over 1 GiB")
                        zipped.extractall(Path(scratch, "all"))
                except (zipfile.BadZipFile, OSError, RuntimeError) as error:
                    raise HarnessError(
                        f"Cannot unpack {archive} ({error}). Unpack it there yourself."
                    ) from error
                with suppress(OSError):  # Another run got there first.
                    Path(scratch, "all").rename(folder)
        return folder

    def _download(self, name: str, pin: Pin) -> Path:
        path = self.downloads / name
        if path.is_file() and pin.matches(read_bytes(path)):
            return path
        from harness.files.downloading import Downloader

        self._downloader = self._downloader or Downloader(self.progress)
        try:
            data = self._downloader.fetch(name, pin.url)
            if not pin.matches(data):
                raise OSError("the content does not match its pinned hash")
        except OSError as error:
            raise UnavailableError(
                f"Could not download {name} ({error}). Files that did arrive are kept, so the "
                "same command later fetches only what is left. To supply it by hand, save "
                f"{pin.url} as DIR/{name}, do the same for that folder's other files, "
                "and pass --data DIR."
            ) from error
        with replacing(path) as file:
            file.write(data)
        return path
