"""What stands between a probe and the network: the budget, the time limit and the end of the wait."""

from collections.abc import Callable
from typing import TypeVar

from waitfor.core.budget import Quota, budget_for
from waitfor.core.clock import Clock, receive
from waitfor.core.errors import Transient

T = TypeVar("T")

REQUEST_LIMIT = 10.0


class Stopped(BaseException):
    """The wait is over. Not an Exception, so that no probe swallows it."""


class Gate:
    """Serves one target's thread."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._alarm = clock.mailbox()
        self._stopped = False
        self._spent: set[Quota] = set()
        self.look_began = clock.now()
        self.waiting_for = "a reply"

    def begin_look(self) -> None:
        self.sleep(0)
        self._spent.clear()
        self.look_began = self._clock.now()

    def request(self, send: Callable[[], T], quota: Quota) -> T:
        self.waiting_for = "its turn in the request budget"
        budget_for(quota, self._clock).spend(self._clock, self.sleep, follow_up=bool(self._spent))
        self.waiting_for = "a reply"
        if not self._spent:
            self.look_began = self._clock.now()
        self._spent.add(quota)

        # An SDK's timeouts are no limit: a body that drips resets them for ever.
        done = self._clock.mailbox()

        def attempt() -> None:
            try:
                done.put((send(), None))
            except BaseException as error:
                done.put((None, error))

        self._clock.spawn(attempt)
        ending: tuple[T, BaseException | None] | None = receive(done, REQUEST_LIMIT)
        if ending is None:
            raise Transient(f"no reply within {REQUEST_LIMIT:g}s", answered=False)
        reply, error = ending
        if error is not None:
            raise error
        return reply

    def sleep(self, seconds: float) -> None:
        if seconds > 0 and not self._stopped:
            receive(self._alarm, seconds)
        if self._stopped:
            raise Stopped

    def stop(self) -> None:
        self._stopped = True
        self._alarm.put(True)
