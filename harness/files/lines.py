"""Files as lines of text, and the limits on their size."""

import re
from pathlib import Path

from harness.errors import HarnessError

MAX_FILE_BYTES = 2**30
MAX_SENTENCE_CHARACTERS = 5000

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise HarnessError(f"{path} is over the limit of 1 GiB a file. Use a sample of it.")
        return path.read_bytes()
    except OSError as error:
        raise HarnessError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def decode(data: bytes, name: object, encoding: str | None = None) -> str:
    """Text with `\\n` line ends."""
    from chardet import detect

    encoding = (
        encoding or detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeError as error:
        raise HarnessError(f"{name} is not readable text. Save it as UTF-8 plain text.") from error
    if "\0" in text:
        raise HarnessError(f"{name} holds binary data. Save it as UTF-8 plain text.")
    return re.sub(r"\r(?:\r*\n)?", "\n", text)


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(read_bytes(path), path, encoding)


def split_lines(text: str, name: object) -> list[str]:
    # str.splitlines would also break at U+2028 and form feeds, and so shift every later line.
    lines = text.removesuffix("\n").split("\n") if text else []
    return [sentence(line, name, number) for number, line in enumerate(lines, 1)]


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """Every line, blank ones too, without the white space around it."""
    return split_lines(read_text(path, encoding), path)


def sentence(text: str, name: object, line: int) -> str:
    if len(text) > MAX_SENTENCE_CHARACTERS:
        raise HarnessError(
            f"Line {line} of {name} has {len(text):,} characters, and the limit is "
            f"{MAX_SENTENCE_CHARACTERS:,}. Split it into sentences."
        )
    return text.strip().replace("\n", " ")
