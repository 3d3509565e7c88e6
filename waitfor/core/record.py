"""What has been seen of one target, as events and as its part of the result."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, cast

from waitfor.core.durations import format_duration
from waitfor.core.errors import Denied, LookError, Transient
from waitfor.core.judge import SILENCE_LIMIT
from waitfor.core.probe import Probe
from waitfor.core.reading import Reading, Verdict
from waitfor.core.result import Change, Event, Outcome, TargetResult
from waitfor.core.settings import Settings
from waitfor.core.text import clean, clean_data

KEPT = 100


class Record:
    """All text from a probe passes through here, and is cleaned here."""

    def __init__(self, index: int, probe: Probe, settings: Settings, emit: Callable[[Event], None]) -> None:
        self._settings = settings
        self._emit = emit
        self._where = clean(probe.where)
        self._latest = Event(
            kind="look",
            index=index,
            probe=clean(probe.name),
            target=clean(probe.target),
            at_seconds=0.0,
            state="",
            reason="",
        )
        self._looks = 0
        self._reading: Reading | None = None
        self._error: LookError | None = None
        self._details: dict[str, Any] = {}
        self._warnings: list[str] = []
        self._history: deque[Change] = deque(maxlen=KEPT)
        self.result: TargetResult | None = None

    def look(self, seen: Reading | LookError, at: float, hold: float, held: float) -> None:
        before = self._latest
        if isinstance(seen, Reading):
            state, reason = seen.verdict.value, clean(seen.reason)
            moved = self._reading is not None and self._reading.fingerprint != seen.fingerprint
            self._reading, self._error = seen, None
            self._details = cast(dict[str, Any], clean_data(seen.details))
        else:
            state, reason, moved = "error", clean(str(seen)), False
            self._error = seen
        changed = moved or (state, reason) != (before.state, before.reason)
        self._looks += 1
        self._latest = replace(
            before,
            kind="change" if changed else "look",
            at_seconds=round(at, 3),
            state=state,
            reason=reason,
            hold_seconds=hold,
            held_seconds=held,
        )
        if changed:
            self._history.append(Change(round(at, 3), state, reason))
        self._emit(self._latest)

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in map(clean, warnings):
            if warning not in self._warnings and len(self._warnings) < KEPT:
                self._warnings.append(warning)
                self._emit(replace(self._latest, kind="warning", reason=warning))

    def end(self, outcome: Outcome, at: float, *, stuck_on: str = "") -> None:
        reason = clean(self._reason(outcome, stuck_on))
        self.result = TargetResult(
            probe=self._latest.probe,
            target=self._latest.target,
            outcome=outcome,
            reason=reason,
            looks=self._looks,
            elapsed_seconds=round(at, 3),
            details=self._details,
            warnings=tuple(self._warnings),
            history=tuple(self._history),
            where=self._where,
            advice="\n".join(map(clean, self._advice(outcome).splitlines())),
        )
        self._emit(
            replace(
                self._latest,
                kind="end",
                at_seconds=round(at, 3),
                state=outcome.value,
                reason=reason,
                hold_seconds=0.0,
                held_seconds=0.0,
            )
        )

    def _reason(self, outcome: Outcome, stuck_on: str) -> str:
        latest = self._latest
        if not self._looks:
            return f"no look finished: it was still waiting for {stuck_on}"
        reason = latest.reason
        if outcome is Outcome.READY:
            return f"gone: {reason}" if self._settings.deleted else reason
        if outcome is Outcome.NOT_FOUND:
            return f"not found in {self._where}: {reason}" if self._where else reason
        if outcome is Outcome.ERROR and isinstance(self._error, Transient) and not self._settings.once:
            return f"the service has not answered once in {SILENCE_LIMIT:g}s: {reason}"
        if outcome in (Outcome.FAILED, Outcome.ERROR):
            return reason
        if self._error and self._reading:
            earlier = f"{self._reading.verdict}: {self._reading.reason}"
            return f"the last look failed: {reason}; before that, {earlier}"
        if self._error:
            return f"the last look failed: {reason}"
        if latest.hold_seconds:
            held, hold = format_duration(latest.held_seconds), format_duration(latest.hold_seconds)
            reason = f"{latest.state} for only {held} of the {hold} that it must hold: {reason}"
        else:
            reason = f"{'not gone' if self._settings.deleted else latest.state}: {reason}"
        return f"{reason}; the next look was still waiting for {stuck_on}" if stuck_on else reason

    def _advice(self, outcome: Outcome) -> str:
        if outcome not in (Outcome.FAILED, Outcome.ERROR, Outcome.NOT_FOUND, Outcome.TIMEOUT):
            return ""
        if isinstance(self._error, Denied) and not self._settings.retry_denied:
            return f"{self._error.advice} If the right was only just granted, add --retry-denied."
        if self._error and (self._error.advice or not isinstance(self._error, Transient)):
            return self._error.advice
        if self._error or not self._reading:
            return "Check the network, any proxy or credential helper, the endpoint and the service's health."
        if self._settings.deleted:
            return "Check that the deletion was started, or allow more time with --timeout."
        advice = self._reading.advice
        if outcome is Outcome.FAILED:
            return (
                f"{advice}\nA failed state persists. To go on and apply a repair, add --allow-failed.".strip()
            )
        if self._reading.verdict is Verdict.MISSING:
            option = "--timeout" if outcome is Outcome.TIMEOUT else "--appear-within"
            more_time = "" if self._settings.once else f" If it is still to come, raise {option}."
            return (
                advice or "Check the name, and the account and region or the subscription and group."
            ) + more_time
        if self._settings.once:
            return advice or "To wait for it, leave out --once."
        return advice or "If it is only slow, allow more time with --timeout."
