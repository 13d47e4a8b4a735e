"""The progress chart, as SVG: the metric of each kept and reverted iteration."""

import html
import math
from collections.abc import Iterator, Sequence

from redactloop.repo.ledger import Attempt
from redactloop.text import one_line

WIDTH, HEIGHT = 720, 320
LEFT, RIGHT, TOP, BOTTOM = 64, 690, 84, 270
UNSCORED = TOP - 18  # the row for iterations without a metric

_KEPT, _REVERTED, _FAILED, _INK, _GRID = "#1a7f37", "#8c959f", "#cf222e", "#24292f", "#e4e7eb"
_LEGEND = (("kept", _KEPT), ("reverted", _REVERTED), ("crashed, timed out or forbidden", _FAILED))


def chart_of(attempts: Sequence[Attempt], title: str) -> str:
    metrics = [attempt.metric for attempt in attempts if attempt.metric is not None]
    columns, rows = _ticks(len(attempts) - 1, 12), _ticks(max(metrics, default=0), 5)

    def x(iteration: int) -> int:
        return LEFT + (RIGHT - LEFT) * iteration // columns[-1]

    def y(metric: int | None) -> int:
        return UNSCORED if metric is None else BOTTOM - (BOTTOM - TOP) * metric // rows[-1]

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" rx="6" fill="#fff"/>']
    parts += [_text(20, 28, title, size=15), *_legend()]
    for row in rows:
        parts.append(f'<path d="M{LEFT} {y(row)}H{RIGHT}" stroke="{_GRID}"/>')
        parts.append(_text(LEFT - 12, y(row) + 4, str(row), "end"))
    parts += (_text(x(column), BOTTOM + 20, str(column), "middle") for column in columns)
    parts.append(_text((LEFT + RIGHT) // 2, HEIGHT - 12, "iteration", "middle"))
    if kept := [a for a in attempts if a.status == "keep" and a.metric is not None]:
        steps = "".join(f"H{x(a.iteration)}V{y(a.metric)}" for a in kept[1:])
        line = f"M{x(kept[0].iteration)} {y(kept[0].metric)}{steps}H{x(len(attempts) - 1)}"
        parts.append(f'<path d="{line}" fill="none" stroke="{_KEPT}" stroke-width="2"/>')
    for attempt in attempts:
        colour = {"keep": _KEPT, "discard": _REVERTED}.get(attempt.status, _FAILED)
        number, _, metric, status, reason, description = attempt.cells()
        note = f"{number}: {status}, metric {metric}: {description or reason}"
        parts.append(_dot(x(attempt.iteration), y(attempt.metric), colour, note))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" role="img" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" fill="{_INK}">\n'
        + "\n".join([f"<title>{_inert(title)}</title>", *parts])
        + "\n</svg>\n"
    )


def _ticks(largest: int, most: int) -> range:
    """Round steps from 0 to at least `largest`."""
    largest = max(largest, 1)
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    step = next(step for step in steps if largest <= step * most)
    return range(0, math.ceil(largest / step) * step + 1, step)


def _legend() -> Iterator[str]:
    left = 25
    for label, colour in _LEGEND:
        yield _dot(left, 46, colour, label)
        yield _text(left + 10, 50, label)
        left += 34 + 7 * len(label)


def _dot(x: int, y: int, colour: str, note: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="5" fill="{colour}"><title>{_inert(note)}</title></circle>'


def _text(x: int, y: int, text: str, anchor: str = "start", size: int = 12) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" font-size="{size}">{_inert(text)}</text>'


def _inert(text: str) -> str:
    return html.escape(one_line(text))
