"""One attempt at the command. It should not be able to tell that it is wrapped."""

import os
import queue
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from waitfor.core.clock import Mailbox, receive
from waitfor.guard.locks import Locks
from waitfor.guard.relay import Relay
from waitfor.guard.scanner import Scanner

_ENDED = "ended"


@dataclass(frozen=True)
class Attempt:
    code: int
    conflict: str
    left_a_line_open: bool
    lost_output: str
    """Why, if it could not be passed on."""


class _Witness:
    """Tells a signal sent to the whole process group, such as Ctrl-C, from one sent to us alone.

    The command stays in our group, so that it keeps the terminal and its job control. It has had the
    group's signal already, and Terraform takes a second one as "abort now". The witness is an idle
    `cat` in the same group: it dies only of the group's signals.
    """

    def __init__(self) -> None:
        cat = shutil.which("cat", path=os.defpath) or shutil.which("cat")
        command = [cat] if cat else [sys.executable, "-I", "-S", "-c", "import os; os.read(0, 1)"]
        quiet = subprocess.DEVNULL
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)

    def was_hit(self) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.2)
        return self._process.returncode is not None

    def dismiss(self) -> None:
        self._process.kill()
        self._process.communicate()


def attempt(
    command: Sequence[str], locks: Locks, retry_on: Sequence[re.Pattern[str]], signals: Mailbox
) -> Attempt:
    """`signals` gets the number of each one that we receive. Raises OSError if the command cannot start."""
    signalled = False
    # Two pipes would shuffle lines that were meant for one terminal or file.
    one_place = _same_place(1, 2)
    witness = _Witness() if sys.platform != "win32" else None
    try:
        child = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if one_place else subprocess.PIPE,
            env={**os.environ, **locks.environment},
            bufsize=0,
            close_fds=False,  # What we inherited, such as `<(...)`, is meant for the command.
        )
        pipes = ((child.stdout, 1), (child.stderr, 2))
        relays = [Relay(pipe, destination, Scanner(retry_on)) for pipe, destination in pipes if pipe]
        threading.Thread(target=_report_end, args=(child, signals), daemon=True).start()
        while (first := signals.get()) != _ENDED:
            signalled = True
            if witness is None:
                continue  # A Windows console sends Ctrl-C to every process on it.
            had_it = witness.was_hit() and _in_our_group(child.pid)
            witness.dismiss()
            witness = _Witness()
            _drop_repeats(signals, first)
            if not had_it:
                with suppress(PermissionError):  # As under sudo. It is still ours to wait for.
                    child.send_signal(first)
    finally:
        if witness:
            witness.dismiss()
    _drain(relays, signals, signalled)
    return Attempt(
        code=child.returncode if child.returncode >= 0 else 128 - child.returncode,
        conflict=next(filter(None, (relay.scanner.finish() for relay in relays)), ""),
        left_a_line_open=not relays[-1].ended_its_line,
        lost_output=next(filter(None, (relay.error for relay in relays)), ""),
    )


def _drain(relays: Sequence[Relay], signals: Mailbox, signalled: bool) -> None:
    """A slow reader is waited for, as the command would have waited, but not once we are asked to stop."""
    for relay in relays:
        relay.command_ended()
    for relay in relays:
        while not relay.has_finished(1) and not signalled:
            signalled = receive(signals, 0) is not None


def _report_end(child: "subprocess.Popen[bytes]", signals: Mailbox) -> None:
    child.wait()
    signals.put(_ENDED)


def _drop_repeats(signals: Mailbox, number: int) -> None:
    """timeout(1) signals us, and then our group."""
    others = []
    with suppress(queue.Empty):
        while True:
            others.append(signals.get(timeout=0))
    for other in others:
        if other != number:
            signals.put(other)


def _in_our_group(pid: int) -> bool:
    with suppress(OSError):
        return os.getpgid(pid) == os.getpgrp()
    return True


def _same_place(one: int, other: int) -> bool:
    with suppress(OSError):
        return os.fstat(one).st_ino != 0 and os.path.sameopenfile(one, other)
    return False
