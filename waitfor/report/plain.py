"""Progress as whole, flushed lines: what logs, pipes and Terraform get."""

import select
from collections.abc import Sequence
from contextlib import suppress
from typing import TextIO

from waitfor.core.durations import format_duration
from waitfor.core.reading import Verdict
from waitfor.core.result import Event, Outcome, Result
from waitfor.core.settings import Settings
from waitfor.report import wording

HEARTBEAT = 30.0
PATIENCE = 0.5


def write_line(stream: TextIO, line: str) -> None:
    """A reader that has gone away must not change the outcome."""
    with suppress(OSError, ValueError):
        stream.write(line + "\n")
        stream.flush()


def _has_room(stream: TextIO, seconds: float) -> bool:
    with suppress(OSError, ValueError):  # Not a pipe that can be asked, as on Windows.
        return bool(select.select([], [stream], [], seconds)[1])
    return True


class QuietReport:
    """Failures only."""

    def __init__(self, stream: TextIO, settings: Settings) -> None:
        self._stream = stream
        self._settings = settings
        self._stalled = False

    def on_event(self, event: Event) -> None:
        pass

    def on_tick(self, elapsed: float) -> None:
        pass

    def finish(self, result: Result) -> None:
        if result.outcome is not Outcome.READY:
            headline, *rest = wording.failure_lines(result, once=self._settings.once)
            for line in (f"waitfor: {headline}", *rest):
                self._write(line)

    def _write(self, line: str) -> None:
        """A reader that has stopped reading loses lines, or it would hold up the deadline."""
        self._stalled = not _has_room(self._stream, 0 if self._stalled else PATIENCE)
        if not self._stalled:
            write_line(self._stream, line)


class PlainReport(QuietReport):
    def __init__(
        self, stream: TextIO, names: Sequence[str], settings: Settings, verbose: bool = False
    ) -> None:
        super().__init__(stream, settings)
        self._names = names
        self._verbose = verbose
        self._latest: list[Event | None] = [None] * len(names)
        self._next_heartbeat = HEARTBEAT

    def on_event(self, event: Event) -> None:
        if event.kind != "warning":
            self._latest[event.index] = event
        if self._worth_a_line(event):
            self._write(wording.event_line(event, self._settings.goal))

    def on_tick(self, elapsed: float) -> None:
        if elapsed < self._next_heartbeat:
            return
        self._next_heartbeat = (elapsed // HEARTBEAT + 1) * HEARTBEAT
        latest = self._latest[0]
        if len(self._names) > 1:
            text = wording.tally(map(self._state, self._latest))
        else:
            text = f"{self._names[0]}: {self._state(latest)}" + (f": {latest.reason}" if latest else "")
        limit = format_duration(self._settings.timeout)
        self._write(wording.stamped(elapsed, f"still waiting (timeout {limit}): {text}"))

    def finish(self, result: Result) -> None:
        if result.outcome is Outcome.READY and len(result.targets) > 1:
            state = self._settings.goal
            self._write(
                wording.stamped(result.elapsed_seconds, f"all {len(result.targets)} targets are {state}")
            )
        super().finish(result)

    def _state(self, event: Event | None) -> str:
        return wording.state_of(event, self._settings.goal) if event else "no answer yet"

    def _worth_a_line(self, event: Event) -> bool:
        if event.kind == "end":
            return event.state == Outcome.READY  # The other endings are in the closing lines.
        if event.kind == "warning":
            return True
        accepted = event.state != "error" and self._settings.accepts(Verdict(event.state))
        ends_the_wait = accepted and not event.hold_seconds
        return not ends_the_wait and (self._verbose or event.kind == "change")
