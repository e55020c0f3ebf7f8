"""Hugging Face data sets and Parquet files, as tables."""

import glob
from pathlib import Path
from typing import Any, NamedTuple

from harness.core.hub_client import limit_waits
from harness.errors import HarnessError
from harness.files.formats import MAX_FILE_BYTES
from harness.files.tables import Table, column_name, read_table, records_table
from tasks.task_file.declaration import Data

_SPLITS = {"train": "train", "validation": "dev", "valid": "dev", "dev": "dev", "test": "test"}


class TypedTable(NamedTuple):
    table: Table
    #: For each `ClassLabel` column, the names that its numbers stand for.
    classes: dict[str, list[str]]


def table_in(path: Path) -> TypedTable:
    # Only datasets reads the class names that a Parquet file may hold.
    if path.suffix.lower() != ".parquet":
        return TypedTable(read_table(path), {})
    return _typed(path, _load_dataset(path, "parquet", data_files=glob.escape(str(path)))["train"])


def hub_tables(data: Data, folder: Path) -> dict[str, TypedTable]:
    """By split."""
    name = str(data.hub)
    location = str(folder / name) if (folder / name).is_dir() else name
    loaded = _load_dataset(name, location, name=data.config, revision=data.revision)
    return {
        _SPLITS[split]: _typed(f"{name} ({split})", dataset)
        for split, dataset in loaded.items()
        if split in _SPLITS
    }


def _load_dataset(label: object, location: str, **options: Any) -> Any:
    import datasets

    datasets.disable_progress_bars()
    limit_waits()
    try:
        return datasets.load_dataset(location, **options)
    except Exception as error:  # datasets has no base class for its errors.
        raise HarnessError(f"Cannot load {label}: {error}") from error


def _typed(name: object, dataset: Any) -> TypedTable:
    from datasets import ClassLabel

    if dataset.data.nbytes > MAX_FILE_BYTES:
        raise HarnessError(f"{name} is over the limit of 1 GiB. Use a sample of it.")
    classes = {
        column_name(column): feature.names
        for column, feature in dataset.features.items()
        if isinstance(feature, ClassLabel)
    }
    return TypedTable(records_table(name, dataset.to_list()), classes)
