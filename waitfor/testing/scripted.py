"""A probe that sees what a test tells it to."""

from collections.abc import Iterable

from waitfor.core.probe import Probe
from waitfor.core.reading import Reading, Verdict


class ScriptedProbe(Probe):
    """Each look takes the next step: a verdict, a reading, or an exception to raise. The last one repeats."""

    name = "scripted"

    def __init__(self, target: str, steps: Iterable[str | Reading | Exception]) -> None:
        super().__init__(target)
        self._steps = [
            Reading(Verdict(step), f"scripted {step}") if isinstance(step, str) else step for step in steps
        ]
        if not self._steps:
            raise ValueError("a script needs a step")
        self._taken = 0

    def look(self) -> Reading:
        step = self._steps[min(self._taken, len(self._steps) - 1)]
        self._taken += 1
        if isinstance(step, Exception):
            raise step
        return step
