"""Lists as they are typed, and tables as they are printed."""

import re
from collections.abc import Sequence


def names_in(text: str) -> list[str]:
    """Split at commas, but not at those of a row such as `arae[code=64,noise=0]`."""
    return [name.strip() for name in re.split(r",(?![^\[]*\])", text) if name.strip()]


def aligned(lines: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns are text, and the rest numbers."""
    lines = [[re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]

    def padded(index: int, cell: str) -> str:
        return cell.ljust(widths[index]) if index < left else cell.rjust(widths[index])

    return "\n".join("  ".join(map(padded, range(len(line)), line)).rstrip() for line in lines)
