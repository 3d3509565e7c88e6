"""One target's loop: look, judge, sleep. It runs on a daemon thread of its own."""

import random
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from waitfor.core.clock import Clock
from waitfor.core.errors import Fatal, LookError, Missing, Transient, bug
from waitfor.core.gate import Stopped
from waitfor.core.judge import Judge
from waitfor.core.pacing import Pace, next_delay
from waitfor.core.probe import Probe
from waitfor.core.reading import Reading, Verdict
from waitfor.core.record import Record
from waitfor.core.result import Event, Outcome
from waitfor.core.settings import Settings


@dataclass(frozen=True)
class Frame:
    """What the watches of one wait have in common."""

    settings: Settings
    clock: Clock
    began: float
    deadline: float
    emit: Callable[[Event], None]
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Guards every record, so that a late look cannot change a result."""
    answered: set[Hashable] = field(default_factory=set)
    """The services that have answered at least once."""


class Watch:
    def __init__(self, index: int, probe: Probe, frame: Frame) -> None:
        self._probe = probe
        self._frame = frame
        self._clock = frame.clock
        self._gate = probe._gate
        self._judge = Judge(frame.settings, probe.where)
        self._random = random.Random(self._clock.now() + index)
        self._errors = 0
        self._retry_after = 0.0
        self._looking = True
        self.record = Record(index, probe, frame.settings, frame.emit)

    def run(self) -> None:
        try:
            # Most waits end at the first look, and need not pay for importing tenacity.
            outcome = self._look()
            if outcome is None and not self._past_deadline():
                outcome = self._keep_looking()
        except Stopped:
            return
        except BaseException as error:
            outcome = self._note(bug(error))
        self.end(outcome or Outcome.TIMEOUT)

    def end(self, outcome: Outcome) -> None:
        """End the target's wait, unless it has ended. Any thread may call this."""
        with self._frame.lock:
            if self.record.result is None:
                stuck_on = self._gate.waiting_for if self._looking else ""
                self.record.end(outcome, self._clock.now() - self._frame.began, stuck_on=stuck_on)
        self._gate.stop()

    def _keep_looking(self) -> Outcome | None:
        next_look = self._clock.now() + self._delay()
        from tenacity import Retrying, retry_if_result

        self._gate.sleep(next_look - self._clock.now())
        # tenacity's own stops read the real clock, and either overshoot or skip the last look.
        return Retrying(
            retry=retry_if_result(lambda outcome: outcome is None),
            stop=lambda _: self._past_deadline(),
            wait=lambda _: self._delay(),
            sleep=self._gate.sleep,
            retry_error_callback=lambda _: None,
        )(self._look)

    def _look(self) -> Outcome | None:
        self._gate.begin_look()
        self._looking = True
        seen: Reading | LookError
        try:
            seen = self._probe.look()
            if not isinstance(seen, Reading):
                seen = Fatal(f"a bug in the probe: look() returned {type(seen).__name__}, not a Reading")
        except Missing as error:
            seen = Reading(Verdict.MISSING, str(error))
        except LookError as error:
            seen = error.with_traceback(None)
        self._looking = False
        return self._note(seen)

    def _note(self, seen: Reading | LookError) -> Outcome | None:
        frame, judge = self._frame, self._judge
        began, ended = self._gate.look_began, self._clock.now()
        service = (self._probe.name, self._probe.where)
        if not isinstance(seen, Transient) or seen.answered:
            frame.answered.add(service)
        if isinstance(seen, Reading):
            outcome = judge.reading(seen, began, ended)
        else:
            outcome = judge.error(seen, began, ended, service_answered=service in frame.answered)
        self._errors = 0 if isinstance(seen, Reading) else self._errors + 1
        self._retry_after = seen.retry_after if isinstance(seen, Transient) else 0.0
        with frame.lock:
            if self.record.result is None:
                self.record.look(seen, ended - frame.began, judge.hold, judge.held)
                self.record.warn(judge.warnings)
        return outcome

    def _past_deadline(self) -> bool:
        return self._clock.now() >= self._frame.deadline - 1e-6

    def _delay(self) -> float:
        now, judge, interval = self._clock.now(), self._judge, self._frame.settings.interval
        pace = Pace(interval, interval) if interval else self._probe.pace
        waited = now - (now if judge.first_request is None else judge.first_request)
        delay = next_delay(pace, waited, self._errors, self._random.random())
        if judge.due is not None and not interval:
            delay = min(delay, judge.due - now)
        return max(min(max(delay, self._retry_after), self._frame.deadline - now), 0.0)
