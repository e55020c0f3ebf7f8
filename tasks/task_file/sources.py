"""A task file's text, from whichever form it is in, as groups of sentences that mean the same."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.files.lines import MAX_FILE_BYTES
from harness.files.tables import Table, read_table, records_table
from tasks.readers import sentences
from tasks.task_file.declaration import Declaration, Paths

#: The wordings of one meaning in each style. Without pairs, one side is empty.
Group = tuple[tuple[str, ...], tuple[str, ...]]

_HUB_SPLITS = {"train": "train", "validation": "dev", "valid": "dev", "dev": "dev", "test": "test"}


def read_groups(declared: Declaration, folder: Path) -> dict[str, list[Group]]:
    """By split. Text that comes without splits counts as `train`."""
    data = declared.data
    groups: dict[str, list[Group]] = {}
    if data.files:
        for index, style in enumerate(declared.styles):
            for split, path in _by_split(data.files[style], folder):
                groups.setdefault(split, []).extend(_alone(text, index) for text in sentences(path))
        return groups
    if data.hub:
        tables = _hub_tables(declared, folder)
    else:
        tables = {
            split: _table(path) for split, path in _by_split(data.pairs or data.table or "", folder)
        }
    read = _paired if declared.is_parallel else _labelled
    return {split: list(read(table, declared)) for split, table in tables.items()}


def _by_split(paths: Paths, folder: Path) -> Iterator[tuple[str, Path]]:
    for split, path in [("train", paths)] if isinstance(paths, str) else paths.items():
        yield split, folder / Path(path).expanduser()


def _alone(text: str, style: int) -> Group:
    return ((), (text,)) if style else ((text,), ())


def _paired(table: Table, declared: Declaration) -> Iterator[Group]:
    first, second = map(declared.columns, declared.styles)
    for _, cells in table.columns(first + second):
        yield tuple(filter(None, cells[: len(first)])), tuple(filter(None, cells[len(first) :]))


def _labelled(table: Table, declared: Declaration) -> Iterator[Group]:
    labels = [str(declared.data.labels.get(style, style)).casefold() for style in declared.styles]
    for number, (text, label) in table.columns(
        [declared.columns(role)[0] for role in ("text", "style")]
    ):
        if label.casefold() not in labels:
            raise HarnessError(
                f"Line {number} of {table.name} has the style {label!r}, not {labels[0]!r} or "
                f"{labels[1]!r}. Give each style's label under [data.labels], or remove the row."
            )
        yield _alone(text, labels.index(label.casefold())) if text else ((), ())


def _table(path: Path) -> Table:
    if path.suffix.lower() != ".parquet":
        return read_table(path)
    return _from_dataset(
        path, _load_dataset(path, "parquet", data_files=glob.escape(str(path)))["train"]
    )


def _hub_tables(declared: Declaration, folder: Path) -> dict[str, Table]:
    data = declared.data
    name = str(data.hub)
    location = str(folder / name) if (folder / name).is_dir() else name
    loaded = _load_dataset(name, location, name=data.config, revision=data.revision)
    return {
        _HUB_SPLITS[s]: _from_dataset(f"{name} ({s})", own)
        for s, own in loaded.items()
        if s in _HUB_SPLITS
    }


def _load_dataset(label: object, location: str, **options: Any) -> Any:
    import datasets

    datasets.disable_progress_bars()
    try:
        return datasets.load_dataset(location, **options)
    except Exception as error:  # datasets has no base class for its errors.
        raise HarnessError(f"Cannot load {label}: {error}") from error


def _from_dataset(name: object, dataset: Any) -> Table:
    if dataset.data.nbytes > MAX_FILE_BYTES:
        raise HarnessError(f"{name} is over the limit of 1 GiB. Use a sample of it.")
    return records_table(name, dataset.to_list())
