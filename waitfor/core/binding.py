"""From probes as callers make them to probes that are checked and can look."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from waitfor.core.errors import Fatal, LookError, UsageError, bug
from waitfor.core.gate import Gate
from waitfor.core.options import read_options
from waitfor.core.pool import Pool
from waitfor.core.probe import Probe, options_of
from waitfor.core.reading import Reading, Verdict
from waitfor.core.settings import Settings

MOST_TARGETS = 1000
# What a Python caller may hand over in place of the identity options.
CALLERS_OBJECTS = ("session", "credential")


class Broken(Probe):
    """Stands in for a probe that cannot work, so that its cause is reported like any other error."""

    cause: LookError = Fatal("")

    @classmethod
    def instead_of(cls, name: str, target: str, cause: LookError) -> "Broken":
        broken = cls(target)
        broken.name, broken.cause = name, cause
        return broken

    def look(self) -> Reading:
        raise self.cause


def bind(probes: Sequence[Probe], given: Mapping[str, Any], settings: Settings, pool: Pool) -> list[Probe]:
    """Prepared copies, without repeats. A probe's own values win over those `given` to all."""
    unique = {(type(probe), probe.target, repr(probe.values)): probe for probe in probes}
    if not unique:
        raise UsageError("there is no target to wait for.")
    if len(unique) > MOST_TARGETS:
        raise UsageError(f"there are {len(unique):,} targets. One wait takes {MOST_TARGETS:,} at most.")
    return [_bind(probe, given, settings, pool) for probe in unique.values()]


def _bind(template: Probe, given: Mapping[str, Any], settings: Settings, pool: Pool) -> Probe:
    probe = copy.copy(template)
    probe.name = probe.name or type(probe).__name__
    probe._gate, probe._pool = Gate(pool.clock), pool
    values = {**given, **probe.values}
    try:
        probe.values = {
            **read_options(options_of(type(probe)), values),
            **{key: values.get(key) for key in CALLERS_OBJECTS},
            "deleted": settings.deleted,
            "once": settings.once,
            "allow_failed": settings.accepts(Verdict.FAILED),
        }
        probe.prepare()
        if not (isinstance(probe.target, str) and isinstance(probe.where, str)):
            raise TypeError("a probe's target and where are strings")
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        broken = Broken.instead_of(
            probe.name, template.target, error if isinstance(error, Fatal) else bug(error)
        )
        broken._gate = probe._gate
        return broken
    if settings.deleted and not probe.can_be_deleted:
        raise UsageError(f"--deleted does not apply to {probe.name} {probe.target}.")
    return probe
