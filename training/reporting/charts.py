"""Small SVG charts, for learning curves and reports. Labels are escaped, so they stay text."""

import html
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Final

from meeplezoo.envs.kit.drawing import INK, WHITE, circle, line, polygon, rect, text
from meeplezoo.envs.kit.drawing.shapes import element, framed
from meeplezoo.envs.rendering.names import printable, short_names

# Okabe and Ito's colours, which most people with colour blindness can tell apart.
COLOURS: Final = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_DASHES: Final = ("none", "7 3", "2 3", "9 3 2 3")
_GRID: Final = "#dddddd"
_LONGEST_LEGEND: Final = 56


def _label(x: float, y: float, words: str, anchor: str = "start") -> str:
    return text(x, y, printable(words), 12, anchor)


def _name(x: float, y: float, label: str, name: str, anchor: str = "start") -> str:
    """A short name shows the full one when it is pointed at."""
    shown, full = _label(x, y, label, anchor), printable(name)
    return shown if label == full else element("g", element("title", html.escape(full)) + shown)


def _heading(title: str, x: float = 0, y: float = 9) -> str:
    return text(x, y, printable(title), 14, font_weight="bold")


def _picture(title: str, width: int, height: int, parts: Iterable[str]) -> str:
    elements = [rect(0, 0, width, height, WHITE), *parts]
    style = {"aria_label": printable(title), "font_family": "sans-serif", "fill": INK}
    return framed(width, height, elements, **style)


def _ticks(low: float, high: float) -> list[float]:
    """Up to seven round numbers from `low` to `high`."""
    rough = (high - low or 1) / 6
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def _brief(count: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(count) >= size:
            return f"{count / size:g}{suffix}"
    return f"{count:g}"


def curves(
    title: str,
    across: str,
    lines: Mapping[str, Sequence[Sequence[float]]],
    dotted: bool = True,
    are_shares: bool = True,
) -> str:
    """Values against a count. A point is the count, the value, and its interval's two ends."""
    left, right, top, bottom = 48, 500, 34, 254
    counts = [point[0] for points in lines.values() for point in points]
    least, most = min(0, *counts), max(counts)
    values = [0, *(value for points in lines.values() for point in points for value in point[1:])]
    low, high = (0, 1) if are_shares else (min(values), max(values))

    def place(count: float, value: float) -> tuple[float, float]:
        x = left + (right - left) * (count - least) / (most - least)
        return x, bottom - (bottom - top) * (value - low) / (high - low or 1)

    parts = [_heading(title, left, 15)]
    for tick in (0, 0.25, 0.5, 0.75, 1) if are_shares else _ticks(low, high):
        parts.append(line([place(least, tick), place(most, tick)], _GRID, 1))
        shown = f"{tick:.0%}" if are_shares else _brief(tick)
        parts.append(_label(left - 6, place(0, tick)[1], shown, "end"))
    parts += [
        _label(place(at, 0)[0], bottom + 13, _brief(at), "middle") for at in _ticks(least, most)
    ]
    parts.append(_label((left + right) / 2, bottom + 31, across, "middle"))
    # Part by part, so that "PATH, 2 players" and "PATH, 3 players" keep something of the path.
    short = short_names((part for name in lines for part in name.split(", ")), _LONGEST_LEGEND)
    labels = {name: ", ".join(short[part] for part in name.split(", ")) for name in lines}
    for number, (name, points) in enumerate(lines.items()):
        colour, y = COLOURS[number % len(COLOURS)], top + 6 + 19 * number
        dashes = _DASHES[number % len(_DASHES)]
        band = [place(p[0], p[2]) for p in points] + [place(p[0], p[3]) for p in points[::-1]]
        parts.append(polygon(band, colour, opacity=0.15))
        dots = [place(*point[:2]) for point in points]
        parts.append(line(dots, colour, 2, stroke_dasharray=dashes))
        parts += [circle(*dot, 2, colour) for dot in dots if dotted]
        parts.append(line([(right + 14, y), (right + 42, y)], colour, 2, stroke_dasharray=dashes))
        parts.append(_name(right + 48, y, labels[name], name))
    width = right + 48 + round(6.8 * max(map(len, labels.values())))
    return _picture(title, max(width, 740), max(bottom + 46, top + 19 * len(lines)), parts)


def _label_width(labels: Iterable[str]) -> float:
    return 12 + 7.2 * max(map(len, labels))


def intervals(
    title: str,
    spans: Sequence[tuple[str, float, float, float]],
    even: float,
    shown: Callable[[float], str],
    width: int = 440,
) -> str:
    """A dot and its interval for each label, and a line at `even`. A bound is an arrow."""
    right, bottom = width - 60, 26 + 22 * len(spans)
    left = _label_width(span[0] for span in spans)
    ends = [even, *(end for span in spans for end in span[2:])]
    low, high = (pick(filter(math.isfinite, ends)) for pick in (min, max))
    room = (high - low or 1) * 0.05
    low, high = (
        low - room * (1 + 2 * (-math.inf in ends)),
        high + room * (1 + 2 * (math.inf in ends)),
    )

    def across(value: float) -> float:
        return left + (right - left) * min(max((value - low) / (high - low), 0), 1)

    parts = [_heading(title)]
    for tick in _ticks(low, high):
        parts.append(line([(across(tick), 26), (across(tick), bottom)], _GRID, 1))
        parts.append(_label(across(tick), bottom + 11, shown(tick), "middle"))
    parts.append(line([(across(even), 24), (across(even), bottom + 2)], "#555555", 1))
    for number, (label, value, least, most) in enumerate(spans):
        y = 37 + 22 * number
        parts.append(_label(left - 8, y, label, "end"))
        parts.append(line([(across(least), y), (across(most), y)], COLOURS[0], 2))
        for end, back in ((least, 9), (most, -9)):
            if math.isinf(end):
                x = across(end)
                parts.append(polygon([(x, y), (x + back, y - 5), (x + back, y + 5)], COLOURS[0]))
        if math.isfinite(most - least):
            parts.append(circle(across(value), y, 4, COLOURS[0]))
        figure = {
            (True, True): shown(value),
            (False, True): f"\u2264 {shown(most)}",
            (True, False): f"\u2265 {shown(least)}",
        }.get((math.isfinite(least), math.isfinite(most)), "unknown")
        parts.append(_label(width - 2, y, figure, "end"))
    return _picture(title, width, bottom + 22, parts)


def bars(title: str, counts: Mapping[str, int]) -> str:
    labels = short_names(counts)
    left, total, parts = _label_width(labels.values()), sum(counts.values()), [_heading(title)]
    for number, (name, count) in enumerate(counts.items()):
        y, length = 28 + 22 * number, (330 - left) * count / max(counts.values())
        parts.append(_name(left - 8, y + 8, labels[name], name, "end"))
        parts.append(rect(left, y, length, 16, COLOURS[0]))
        parts.append(_label(left + length + 6, y + 8, f"{count / total:.1%} ({count:,})"))
    return _picture(title, 440, 32 + 22 * len(counts), parts)


def histogram(title: str, first: int, width: int, counts: Sequence[int]) -> str:
    """Bars for `width` whole numbers each, from `first` on."""
    left, bottom, each, parts = 42, 130, min(384 / len(counts), 48), [_heading(title)]
    tallest = max(counts) / sum(counts)
    for tick in _ticks(0, tallest)[::2]:
        y = bottom - 100 * tick / tallest
        parts.append(line([(left, y), (left + each * len(counts), y)], _GRID, 1))
        parts.append(_label(left - 6, y, f"{tick:.0%}", "end"))
    for number, count in enumerate(counts):
        height = 100 * count / max(counts)
        parts.append(rect(left + each * number, bottom - height, each - 1, height, COLOURS[0]))
    for tick in _ticks(first, first + width * len(counts) - 1):
        if tick == int(tick):
            x = left + each * (tick - first + 0.5) / width
            parts.append(_label(x, bottom + 11, f"{tick:,.0f}", "middle"))
    return _picture(title, 440, bottom + 22, parts)
