"""Bar charts and growth curves, side by side in one SVG image."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

_WIDTH, _NAMES, _MARGIN, _LINE = 470, 150, 24, 20
_CURVE_HEIGHT = 200
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#7f3c8d")


class Bars(NamedTuple):
    title: str
    values: Mapping[str, float]
    others: Collection[str] = ()
    """Names whose bars get a second colour."""


class Curves(NamedTuple):
    """Drawn on logarithmic axes, where growth in proportion to size is a straight line."""

    title: str
    points: Mapping[str, Mapping[int, float]]
    """By name, then by size. There are at least two sizes."""


def svg(charts: Sequence[Bars | Curves], columns: int = 2) -> str:
    height = 2 * _MARGIN + _LINE + max(map(_height, charts))
    size = _WIDTH * min(columns, len(charts)) + _MARGIN, height * math.ceil(len(charts) / columns) + _MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" '
        f'viewBox="0 0 {size[0]} {size[1]}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for number, chart in enumerate(charts):
        row, column = divmod(number, columns)
        parts += [
            f'<g transform="translate({_MARGIN + column * _WIDTH} {2 * _MARGIN + row * height})">',
            _text(0, -_LINE, chart.title, 'font-weight="bold"'),
            *(_bars(chart) if isinstance(chart, Bars) else _curves(chart)),
            "</g>",
        ]
    return "\n".join([*parts, "</svg>\n"])


def _height(chart: Bars | Curves) -> int:
    if isinstance(chart, Bars):
        return _LINE * len(chart.values)
    return max(_CURVE_HEIGHT + _LINE, _LINE * len(chart.points))


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" {style}>{escape(text)}</text>'


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _bars(chart: Bars) -> Iterator[str]:
    scale = (_WIDTH - _NAMES - 3 * _MARGIN) / max(*chart.values.values(), 1e-9)
    for place, (name, value) in enumerate(chart.values.items()):
        y, length = place * _LINE, max(value, 0) * scale
        yield _text(0, y, name)
        colour = _COLOURS[name in chart.others]
        yield f'<rect x="{_NAMES}" y="{y - 7}" width="{length:.1f}" height="14" fill="{colour}"/>'
        yield _text(_NAMES + length + 5, y, _number(value))


def _curves(chart: Curves) -> Iterator[str]:
    left, right = 50, _WIDTH - _NAMES - _MARGIN
    sizes = sorted({size for points in chart.points.values() for size in points})
    powers = {
        name: {size: math.log10(max(value, 1e-3)) for size, value in points.items()}
        for name, points in chart.points.items()
    }
    every = [power for points in powers.values() for power in points.values()]
    low, high = math.floor(min(every)), math.floor(max(every)) + 1
    x = {size: left + (right - left) * math.log(size / sizes[0], sizes[-1] / sizes[0]) for size in sizes}

    def y(power: float) -> float:
        return _CURVE_HEIGHT * (high - power) / (high - low)

    for tick in range(low, high + 1):
        yield f'<path d="M{left} {y(tick):.1f}H{right}" stroke="#dddddd"/>'
        yield _text(left - 6, y(tick), _number(10**tick), 'text-anchor="end"')
    for size in sizes:
        yield _text(x[size], _CURVE_HEIGHT + 14, f"{size:,}", 'text-anchor="middle"')
    for place, (name, points) in enumerate(powers.items()):
        lap, colour = divmod(place, len(_COLOURS))
        pen = f'fill="none" stroke="{_COLOURS[colour]}" stroke-width="2" stroke-dasharray="4 {3 * lap}"'
        path = " ".join(f"{x[size]:.1f},{y(power):.1f}" for size, power in points.items())
        yield f'<polyline points="{path}" {pen}/>'
        yield f'<path d="M{right + 12} {place * _LINE}h18" {pen}/>'
        yield _text(right + 35, place * _LINE, name)
