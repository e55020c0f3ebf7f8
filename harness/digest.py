"""Content hashes."""

import hashlib
import json
from pathlib import Path


def digest(*values: object) -> str:
    """A hash of JSON-serialisable values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def digest_path(path: Path) -> str:
    """A hash of a file's bytes, or of the names and bytes of a folder's files."""
    if path.is_dir():
        children = sorted(child for child in path.iterdir() if not child.name.startswith("."))
        return digest([(child.name, digest_path(child)) for child in children])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
