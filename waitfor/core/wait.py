"""Many targets side by side, under one deadline that nothing they do can stretch."""

from collections.abc import Callable, Sequence

from waitfor.core.clock import Clock, receive
from waitfor.core.probe import Probe
from waitfor.core.result import EXIT_CODES, Event, Outcome, Result
from waitfor.core.settings import Settings
from waitfor.core.watch import Frame, Watch

# The last look starts at the deadline. This is how long it gets, of the 2 s that we may be late.
GRACE = 1.0
TICK = 0.25
_LAST = object()


class Wait:
    """Takes probes from `bind`. Only the thread that calls `run` calls back, and it makes no request."""

    def __init__(
        self, probes: Sequence[Probe], settings: Settings, clock: Clock, deadline: float | None = None
    ) -> None:
        self.probes = probes
        self.settings = settings
        self._clock = clock
        self._inbox = clock.mailbox()
        began = clock.now()
        deadline = began + settings.timeout if deadline is None else deadline
        self._frame = Frame(settings, clock, began, deadline, self._inbox.put)
        self._watches = [Watch(index, probe, self._frame) for index, probe in enumerate(probes)]
        self._signal = 0

    def interrupt(self, signal_number: int) -> None:
        """End the wait as interrupted. Safe in a signal handler."""
        self._signal = self._signal or signal_number
        self._inbox.put(None)

    def run(
        self,
        on_event: Callable[[Event], None] = lambda event: None,
        on_tick: Callable[[float], None] = lambda elapsed: None,
    ) -> Result:
        the_rest = Outcome.CANCELLED
        try:
            for watch in () if self._signal else self._watches:
                self._clock.spawn(watch.run)
            the_rest = self._follow(on_event, on_tick)
        finally:
            for watch in self._watches:
                watch.end(the_rest)
        self._inbox.put(_LAST)
        while (event := self._inbox.get()) is not _LAST:
            if event:
                on_event(event)
        return self._result()

    def _follow(self, on_event: Callable[[Event], None], on_tick: Callable[[float], None]) -> Outcome:
        """Pass events on until the wait is decided. Returns the outcome of targets that have none yet."""
        running, next_tick = len(self._watches), self._clock.now()
        limit = self._frame.deadline + GRACE
        while running and not self._signal:
            now = self._clock.now()
            if now >= limit:
                return Outcome.TIMEOUT
            if now >= next_tick:
                on_tick(now - self._frame.began)
                next_tick = now + TICK
            event: Event | None = receive(self._inbox, min(next_tick, limit) - now)
            if event is None:
                continue
            on_event(event)
            if event.kind == "end":
                running -= 1
                # A timeout cancels nobody: the others are at their own last look.
                if event.state not in (Outcome.READY, Outcome.TIMEOUT) and not self.settings.once:
                    return Outcome.CANCELLED
        return Outcome.INTERRUPTED

    def _result(self) -> Result:
        targets = tuple(watch.record.result for watch in self._watches if watch.record.result)
        outcomes = {target.outcome for target in targets}
        if self._signal:
            outcome, code = Outcome.INTERRUPTED, 128 + self._signal
        else:
            if not self.settings.once and (
                bad := outcomes - {Outcome.READY, Outcome.TIMEOUT, Outcome.CANCELLED}
            ):
                first = min((t for t in targets if t.outcome in bad), key=lambda t: t.elapsed_seconds)
                outcomes = {first.outcome}
            outcome, code = next(pair for pair in EXIT_CODES.items() if pair[0] in outcomes)
        elapsed = round(self._clock.now() - self._frame.began, 3)
        return Result(outcome=outcome, exit_code=code, elapsed_seconds=elapsed, targets=targets)
