"""Waiting from Python. The command line goes through `plan` too."""

from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

from waitfor.core import settings as shared
from waitfor.core.binding import CALLERS_OBJECTS, Broken, bind
from waitfor.core.clock import SYSTEM_CLOCK, Clock
from waitfor.core.errors import UsageError, nearest
from waitfor.core.pool import Pool
from waitfor.core.probe import Probe, options_of
from waitfor.core.result import Event, Outcome, Result
from waitfor.core.wait import Wait
from waitfor.probes import registry
from waitfor.probes.targets import of_any_kind, of_kind
from waitfor.report.wording import failure_lines

Duration = float | str | timedelta


class WaitError(Exception):
    """The wait ended badly. `result` says how, for each target."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return "\n".join(failure_lines(self.result))


class ResourceFailed(WaitError):
    """A resource reached a state that it will not leave."""


class ResourceNotFound(WaitError):
    """A resource was missing for longer than `appear_within`."""


class CouldNotLook(WaitError):
    """No credentials, a denied read, a service that never answered, or a bug in a probe."""


class TimedOut(WaitError):
    """The deadline came first."""


_ERRORS = {
    Outcome.FAILED: ResourceFailed,
    Outcome.NOT_FOUND: ResourceNotFound,
    Outcome.ERROR: CouldNotLook,
    Outcome.TIMEOUT: TimedOut,
}


def probe(name: str, target: str = "", /, **options: Any) -> Probe:
    """An installed probe with options of its own: `probe("alias", "checkout:live", function_version=7)`."""
    made = of_kind(name, [target] if target else [], **options)
    if len(made) != 1:
        raise UsageError(f"the probe '{name}' needs one target.")
    return made[0]


def wait(
    targets: str | Probe | Iterable[str | Probe],
    /,
    *,
    timeout: Duration | None = None,
    once: bool = False,
    stable_for: Duration | None = None,
    appear_within: Duration | None = None,
    deleted: bool = False,
    allow_failed: bool = False,
    retry_denied: bool = False,
    interval: Duration | None = None,
    on_event: Callable[[Event], None] | None = None,
    clock: Clock = SYSTEM_CLOCK,
    **options: Any,
) -> Result:
    """Block until every target is ready, or raise a `WaitError`.

    A string is what `waitfor ready` takes. `options` go to every target: identity options such as
    `region`, a boto3 `session`, an Azure `credential`, or options that all the probes have.
    `on_event` is called on this thread. Bad input raises `UsageError` before any request.
    """
    options |= {
        "timeout": timeout,
        "once": once,
        "stable_for": stable_for,
        "appear_within": appear_within,
        "deleted": deleted,
        "allow_failed": allow_failed,
        "retry_denied": retry_denied,
        "interval": interval,
    }
    listed = targets if isinstance(targets, Iterable) and not isinstance(targets, str) else [targets]
    result = plan(listed, options, clock).run(on_event or (lambda event: None))
    if result.outcome is not Outcome.READY:
        raise _ERRORS[result.outcome](result)
    return result


def plan(targets: Iterable[str | Probe], options: Mapping[str, Any], clock: Clock = SYSTEM_CLOCK) -> Wait:
    """Check all input, and return the wait, not yet begun."""
    settings = shared.Settings.read(options)
    probes = [made for target in targets for made in _as_probes(target)]
    given = {key: value for key, value in options.items() if key not in {o.key for o in shared.OPTIONS}}
    for each in probes:
        _check_names(each, given)
    return Wait(bind(probes, given, settings, Pool(clock)), settings, clock)


def _as_probes(target: object) -> list[Probe]:
    if isinstance(target, Probe):
        return [target]
    if isinstance(target, str):
        return of_any_kind(target)
    raise UsageError(f"a target is a string or a probe, not {type(target).__name__}.")


def _check_names(probe: Probe, given: Mapping[str, Any]) -> None:
    """A misspelt option would drop a condition. Another cloud's identity is no mistake."""
    if isinstance(probe, Broken):
        return
    known = {*(option.key for option in options_of(type(probe))), *CALLERS_OBJECTS}
    unknown = {*given, *probe.values} - known
    if unknown:
        unknown -= {option.key for option in registry.identity_options()}
    for key in sorted(unknown):
        if key in {option.key for option in shared.OPTIONS}:
            raise UsageError(f"{key} is an option of wait(), not of one probe.")
        hint = nearest(key, [*known, *(option.key for option in shared.OPTIONS)])
        raise UsageError(f"the probe {probe.name or type(probe).__name__} has no option '{key}'.{hint}")
