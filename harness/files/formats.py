"""What a file really is, whatever it is called: told from its first bytes."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from compression import zstd
from pathlib import Path
from typing import IO, Any

from harness.errors import HarnessError

MAX_FILE_BYTES = 2**30
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
WORKBOOK, PARQUET = "a spreadsheet", "a Parquet table"

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
_FORMATS = {
    rb"PK\x03\x04.*(xl/workbook\.|opendocument\.spreadsheet)|\xd0\xcf\x11\xe0": WORKBOOK,
    rb"PK\x03\x04.*word/document\.xml|{\\rtf": "a word processor's document",
    rb"PK\x03\x04": "a zip archive",
    rb".{257}ustar[\0 ][0 ]": "a tar archive",
    rb"PAR1\x15": PARQUET,
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x93NUMPY": "a NumPy array",
    rb"%PDF-": "a PDF document",
    rb"version https://git-lfs": "a Git LFS pointer to a file that was not fetched",
    rb"\s*(?i:<!doctype html)": "a web page",
}


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > MAX_FILE_BYTES
            data = b"" if too_large else file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise HarnessError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    check_size(path.stat().st_size if too_large else len(data), path)
    return data


def read_decompressed(path: Path) -> bytes:
    data = read_bytes(path)
    for magic, opener in _OPENERS.items():
        if data.startswith(magic):
            try:
                data = opener(io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
            except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
                raise HarnessError(
                    f"{path} is compressed, and is damaged or cut short ({error}). Copy it again."
                ) from error
            check_size(len(data), path)
    return data


def check_size(size: int, path: Path) -> None:
    if size > MAX_FILE_BYTES:
        raise HarnessError(f"{path} is over the limit of 1 GiB a file. Use a sample of it.")


def format_of(data: bytes) -> str:
    """The name of a format that is not plain text, or ""."""
    return next((name for magic, name in _FORMATS.items() if re.match(magic, data, re.DOTALL)), "")


def suffix_of(path: Path) -> str:
    """`.csv` for `outputs.CSV.gz`."""
    is_compressed = path.suffix.lower() in COMPRESSED_SUFFIXES
    return (Path(path.stem) if is_compressed else path).suffix.lower()
