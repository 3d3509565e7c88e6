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

    parts = ['<rect width="640" height="340" fill="white"/>']
    for lag in range(top + 1):
        parts.append(
            f'<path d="M60 {y(lag)}H620" stroke="#ddd"/><text x="52" y="{y(lag) + 4}" text-anchor="end">{lag} s</text>'
        )
    parts += [
        f'<text x="{x(at)}" y="308" text-anchor="middle">{at} s</text>' for at in (2, 3, 5, 7, 10, 20, 30, 60)
    ]
    parts.append(
        '<text x="340" y="330" text-anchor="middle">How long the change took: function updates, then alias shifts</text>'
    )
    parts.append('<text x="20" y="22" font-weight="bold">Time from ready to exit (a dot for each run)</text>')
    for place, (name, colour) in enumerate(_COLOURS.items()):
        parts.append(
            f'<circle cx="80" cy="{56 + 20 * place}" r="4" fill="{colour}"/><text x="90" y="{60 + 20 * place}">{name}</text>'
        )
        samples = [sample for group in groups for sample in group.get(name, ())]
        parts += [
            f'<circle cx="{x(each.change)}" cy="{y(each.seconds)}" r="3" fill="{colour}"/>'
            for each in samples
        ]
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 340" font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *parts, "</svg>\n"])
