"""Things that the targets of a wait share, such as a sign-in or a client."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

T = TypeVar("T")


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    made: list[Any] = field(default_factory=list)
    failure: Exception | None = None


class Pool:
    def __init__(self) -> None:
        self._slots: dict[Hashable, _Slot] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """Make it once. All who waited on a failed attempt get its error; the next caller tries again."""
        slot = self._slots.setdefault(key, _Slot())
        earlier_failure = slot.failure
        with slot.lock:
            if not slot.made:
                if slot.failure is not None and slot.failure is not earlier_failure:
                    raise slot.failure
                try:
                    slot.made.append(make())
                except Exception as error:
                    slot.failure = error
                    raise
            return cast(T, slot.made[0])
