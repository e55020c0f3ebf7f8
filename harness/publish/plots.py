"""Draws charts with Vega, as SVG and PDF files, and supplies the report's copy of the library."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import vl_convert
from platformdirs import user_cache_path

from harness.boards.schema import Board
from harness.digest import digest, digest_path
from harness.errors import WriteError, unknown_name
from harness.files.atomic import write_text
from harness.publish.charts import FONT, INK, SOFT, Chart, board_charts
from harness.publish.templates import FOLDER

#: The plots that stand beside a board's Markdown.
_PUBLISHED = ("scores", "tradeoff")
_WIDTH = 720
#: Scaled to the 7.7 cm of a paper's column, the letters are then about 7 pt.
_PAPER_WIDTH = 400
_LABEL_SIZE, _LETTER_WIDTH, _LONGEST_LABEL = 11, 5.7, 34
_DRAWN_FIELDS = ("system", "kind", "outdated", "metrics", "fit_seconds", "sentences_per_second")


def write_plots(board: Board, out: Path, name: str) -> list[str]:
    """Returns their paths within `out`. Vega takes 0.4 s to start, so none is drawn twice."""
    paths = []
    for kind, chart in _charts(board, _WIDTH).items():
        if kind in _PUBLISHED:
            paths.append(f"plots/{name}-{kind}.svg")
            drawing = [digest_path(path) for path in (Path(__file__), FOLDER / "plot.css")]
            path, stamp = out / paths[-1], f"<!-- {digest(chart, drawing)} -->\n"
            if not (path.is_file() and path.read_bytes().endswith(stamp.encode())):
                write_text(path, _with_dark_scheme(_as_svg(chart)) + stamp)
    return paths


def export_plot(board: Board, kind: str, form: str, title: str = "") -> bytes:
    charts = _charts(board, _PAPER_WIDTH)
    if kind not in charts:
        raise unknown_name(f"plot of {board.task} called", kind, charts)
    chart = charts[kind] | ({"title": title} if title else {})
    svg = _as_svg(chart | {"height": 0.75 * _PAPER_WIDTH} if "usermeta" in chart else chart)
    return vl_convert.svg_to_pdf(svg) if form == "pdf" else svg.encode()


def browser_library() -> str:
    """Vega as one script. Bundling it takes a second, so that is done once on a machine."""
    path = user_cache_path("style-harness") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return path.read_text("utf-8")
    script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    with suppress(WriteError):
        write_text(path, script)
    return script


def _charts(board: Board, width: int) -> dict[str, Chart]:
    rows = [{field: getattr(row, field) for field in _DRAWN_FIELDS} for row in board.rows]
    values = {"direction": "", "metric": board.ranked_by, "narrow": width < _WIDTH}
    shown = [{"name": name, "value": value} for name, value in values.items()]
    return {
        kind: chart
        | {
            "datasets": {"rows": msgspec.to_builtins(rows)},
            "params": [*shown, *chart.get("params", [])],
            "width": width,
            "description": f"{board.title}: {kind}. {board.signature}".strip(),
        }
        for kind, chart in board_charts(board).items()
    }


def _as_svg(chart: Chart) -> str:
    compiled = vl_convert.vegalite_to_vega(chart)
    if marks := chart.get("usermeta", {}).get("labelled"):
        scene = vl_convert.vega_to_scenegraph(compiled, allowed_base_urls=[])
        (frame,) = scene["scenegraph"]["items"]
        (points,) = (mark["items"] for mark in frame["items"] if mark.get("name") == marks)
        labels = list(_placed_labels(points, frame["width"], frame["height"]))
        compiled["data"].append({"name": "labels", "values": labels})
        compiled["marks"] += _LABEL_MARKS
    return vl_convert.vega_to_svg(compiled, allowed_base_urls=[])


def _with_dark_scheme(svg: str) -> str:
    style = (FOLDER / "plot.css").read_text("utf-8")
    return svg.replace(">", f"><style>\n{style}</style>", 1).replace("><g", ">\n<g") + "\n"


def _fields(*names: str) -> dict[str, Any]:
    return {name: {"field": name} for name in names}


_LABEL_MARKS = [
    {"type": kind, "from": {"data": "labels"}, "aria": False, "encode": {"enter": encoding}}
    for kind, encoding in {
        "rule": {
            **_fields("x", "y", "x2", "y2"),
            **{
                "stroke": {"value": SOFT},
                "strokeWidth": {"signal": "datum.y == datum.y2 ? 0 : .5"},
            },
        },
        "text": {
            **_fields("x", "y", "text", "align"),
            **{"font": {"value": FONT}, "fontSize": {"value": _LABEL_SIZE}},
            **{"fill": {"value": INK}, "baseline": {"value": "middle"}},
        },
    }.items()
]


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: _Box) -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


def _placed_labels(
    points: Sequence[dict[str, Any]], width: float, height: float
) -> Iterator[dict[str, Any]]:
    """Better rows choose their place first. Vega does this itself only where it has a canvas."""
    half = _LABEL_SIZE / 2
    taken = [_Box(p["x"] - half, p["y"] - half, p["x"] + half, p["y"] + half) for p in points]
    rises = [0, *(sign * step * _LABEL_SIZE for step in range(1, 9) for sign in (-1, 1))]
    for point in points:
        name = point["description"]
        text = name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
        for rise, side in product(rises, (1, -1)):
            x, y = point["x"] + side * (7 + abs(rise) / 2), point["y"] + rise
            left, right = sorted([x, x + side * _LETTER_WIDTH * len(text)])
            box = _Box(left, y - half, right, y + half)
            is_inside = 0 < left < right < width and 0 < y < height
            if is_inside and not any(map(box.overlaps, taken)):
                taken.append(box)
                place = {"x": x, "y": y, "x2": point["x"], "y2": point["y"]}
                yield {"text": text, "align": "left" if side > 0 else "right"} | {
                    axis: round(pixel, 1) for axis, pixel in place.items()
                }
                break
