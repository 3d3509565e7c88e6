"""Passes a command's output on, unchanged and live, and shows it to a scanner."""

import os
import select
import sys
import threading
import time
from typing import IO

from waitfor.guard.scanner import Scanner

CHUNK = 65_536
# After the command has ended, for a `tee` or the like that is still writing. A daemon never stops.
LINGER = 0.5


class Relay:
    def __init__(self, pipe: IO[bytes], destination: int, scanner: Scanner) -> None:
        self._pipe = pipe
        self._destination = destination
        self._scanner = scanner
        self._stop_at = float("inf")
        self.ended_its_line = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def command_ended(self) -> None:
        self._stop_at = time.monotonic() + LINGER

    def finish(self) -> str:
        """The conflict in the output, if any. All that the command itself wrote has been passed on."""
        # On Windows a read cannot be given up, so the thread is left behind.
        self._thread.join(10 * LINGER if sys.platform == "win32" else None)
        return self._scanner.finish()

    def _run(self) -> None:
        # Closing the pipe when our reader has gone gives the command the SIGPIPE that it would have had.
        with self._pipe:
            source = self._pipe.fileno()
            while time.monotonic() < self._stop_at:
                if _has_data(source, 0.1) and not self._pass_on(os.read(source, CHUNK)):
                    return
            # A pipe holds 1 MiB at most, and one read empties it.
            if _has_data(source, 0):
                self._pass_on(os.read(source, 1 << 20))

    def _pass_on(self, data: bytes) -> bool:
        self._scanner.feed(data)
        rest = memoryview(data)
        while rest:
            self.ended_its_line = data.endswith(b"\n")
            try:
                rest = rest[os.write(self._destination, rest) :]
            except BlockingIOError:
                select.select([], [self._destination], [])
            except OSError:
                return False
        return bool(data)


def _has_data(descriptor: int, seconds: float) -> bool:
    return sys.platform == "win32" or bool(select.select([descriptor], [], [], seconds)[0])
