"""Lag against how long the change takes, as SVG."""

import math

from benchmarks.peers import Samples

_COLOURS = {"waitfor": "#0072b2", "AWS CLI waiter": "#e69f00", "shell loop": "#cc79a7"}


def chart(*groups: Samples) -> str:
    top = math.ceil(max(sample.seconds for group in groups for taken in group.values() for sample in taken))

    def x(change: float) -> float:
        return round(60 + 560 * math.log(change / 1.8) / math.log(65 / 1.8), 1)

    def y(lag: float) -> float:
        return round(290 - 250 * lag / top, 1)

    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 340" font-family="sans-serif">',
        '<rect width="640" height="340" fill="white"/>',
        _text(20, 22, "Time from ready to exit (a dot for each run)"),
        _text(340, 330, "How long the change took: function updates, then alias shifts", "middle"),
        *(_text(x(at), 308, f"{at} s", "middle") for at in (2, 3, 5, 7, 10, 20, 30, 60)),
    ]
    for lag in range(top + 1):
        parts += [f'<path d="M60 {y(lag)}H620" stroke="#ddd"/>', _text(52, y(lag) + 4, f"{lag} s", "end")]
    for place, (name, colour) in enumerate(_COLOURS.items()):
        parts += [_dot(80, 56 + 20 * place, colour), _text(90, 60 + 20 * place, name)]
        parts += [
            _dot(x(run.change), y(run.seconds), colour) for group in groups for run in group.get(name, ())
        ]
    return "\n".join([*parts, "</svg>\n"])


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" font-size="13">{text}</text>'


def _dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>'
