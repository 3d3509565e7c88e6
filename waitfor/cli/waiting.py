"""The commands that wait: one for each probe, and `ready`."""

import gc
import json
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

import click

from waitfor import api
from waitfor.cli.options import (
    GITHUB,
    QUIET,
    VERBOSE,
    SectionedCommand,
    blaming_the_environment,
    check_loudness,
)
from waitfor.core import settings
from waitfor.core.binding import Broken
from waitfor.core.options import Option
from waitfor.core.probe import Probe, options_of
from waitfor.core.result import Result
from waitfor.core.text import clean
from waitfor.core.wait import Wait
from waitfor.probes import registry, targets
from waitfor.report.plain import PlainReport, QuietReport, write_line

OUTPUT = (
    Option("json", "Print the result on stdout, as one JSON object."),
    QUIET,
    VERBOSE,
    GITHUB,
)
READY_HELP = """Wait for targets of any kinds at once.

    The probe is chosen from the ARN, Azure resource ID or URL, or from a prefix that names it.

      waitfor ready function:checkout alias:checkout:live
    """


def probe_command(entry: registry.Entry) -> click.Command:
    kind = entry.kind
    options = options_of(kind)
    sections = {
        "Options": [option for option in options if not option.identity],
        "Waiting": settings.OPTIONS,
        "Identity": [option for option in options if option.identity],
        "Output": OUTPUT,
    }

    def callback(_words: Sequence[str], **values: Any) -> int:
        return _wait(lambda: targets.of_kind(entry.name, _words), values)

    # Nobody knows a broken probe's options, and its trouble is the thing to report.
    lenient = issubclass(kind, Broken)
    usage = f"{kind.usage} [OPTIONS]"
    return SectionedCommand(
        entry.name, kind.__doc__ or "", usage, sections, callback, ignore_unknown_options=lenient
    )


def ready_command() -> click.Command:
    sections = {"Waiting": settings.OPTIONS, "Identity": registry.identity_options(), "Output": OUTPUT}

    def callback(_words: Sequence[str], **values: Any) -> int:
        return _wait(lambda: _words, values)

    return SectionedCommand("ready", READY_HELP, "TARGET... [OPTIONS]", sections, callback)


def report_for(wait: Wait, quiet: bool, verbose: bool) -> QuietReport:
    if quiet:
        return QuietReport(sys.stderr, wait.settings)
    names = [clean(f"{probe.name} {probe.target}") for probe in wait.probes]
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not verbose:
        from waitfor.report.live import LiveReport

        return LiveReport(sys.stderr, names, wait.settings)
    return PlainReport(sys.stderr, names, wait.settings, verbose)


def follow(wait: Wait, report: QuietReport) -> Result:
    def on_tick(elapsed: float) -> None:
        if elapsed > 1 and not gc.isenabled():
            gc.freeze()
            gc.enable()
        report.on_tick(elapsed)

    return wait.run(report.on_event, on_tick)


def _wait(select: Callable[[], Sequence[str | Probe]], values: dict[str, Any]) -> int:
    check_loudness(values)
    output = {option.key: values.pop(option.key) for option in OUTPUT}
    signals: list[int] = []
    wait: Wait | None = None

    def on_signal(number: int, frame: object) -> None:
        if wait:
            wait.interrupt(number)
        elif signals:
            os._exit(128 + number)  # Asked twice while the input is still being checked.
        signals.append(number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    # Stdout is for --json alone, whatever a third party's probe prints.
    with redirect_stdout(sys.stderr):
        with blaming_the_environment():
            wait = api.plan(select(), values)
        if signals:
            wait.interrupt(signals[0])
        report = report_for(wait, output["quiet"], output["verbose"])
        result = follow(wait, report)
    report.finish(result)
    if not signals:  # A reader of stdout may stall, and then a signal must still end us.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
    if output["github"]:
        from waitfor.report.github import publish

        publish(result, sys.stderr)
    if output["json"] and sys.stdout:
        write_line(sys.stdout, json.dumps(result.to_dict()))
    return result.exit_code
