"""Tables as they are printed."""

import re
from collections.abc import Sequence


def aligned(lines: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns are text, and the rest numbers."""
    lines = [[re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]

    def padded(index: int, cell: str) -> str:
        return cell.ljust(widths[index]) if index < left else cell.rjust(widths[index])

    return "\n".join(
        "  ".join(map(padded, range(len(line)), line, strict=True)).rstrip() for line in lines
    )
