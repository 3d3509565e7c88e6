"""From a target's looks to its outcome. Pure: it is told the time."""

from waitfor.core.durations import format_duration
from waitfor.core.errors import Denied, LookError, Transient
from waitfor.core.reading import Reading, Verdict
from waitfor.core.result import Outcome
from waitfor.core.settings import Settings

SILENCE_LIMIT = 30.0
# Rounding must not cost another look when one was timed for the very end of a hold.
_EPSILON = 1e-6


class Judge:
    """A stretch is a run of looks with one verdict and fingerprint. It is measured from the end
    of its first look to the start of its latest, so that slow replies never shorten a hold.
    """

    def __init__(self, settings: Settings, where: str) -> None:
        self._settings = settings
        self._where = f" in {where}" if where else ""
        self._stretch: tuple[Verdict, str] | None = None
        self._stretch_began = 0.0
        self._missing_since: float | None = None
        self._ever_seen = False
        self.first_request: float | None = None
        self.warnings: list[str] = []
        """Those of the latest look."""
        self.hold = 0.0
        """The hold that is running, or zero."""
        self.held = 0.0
        self.due: float | None = None
        """When a hold or a grace period runs out, so that a look then can decide."""

    def reading(self, reading: Reading, began: float, ended: float) -> Outcome | None:
        self._begin(began)
        settings, verdict = self._settings, reading.verdict
        self.warnings += reading.warnings
        if self._stretch != (verdict, reading.fingerprint):
            self._stretch, self._stretch_began = (verdict, reading.fingerprint), ended
        if verdict is not Verdict.MISSING:
            self._ever_seen, self._missing_since = True, None

        if settings.accepts(verdict):
            if not self._has_held(self._hold_to_accept(reading), began):
                return None
            self._warn_on_accepting(reading)
            return Outcome.READY
        if verdict is Verdict.FAILED and not settings.deleted:
            hold = min(reading.hold, self._hold_to_accept(reading))
            return Outcome.FAILED if self._has_held(hold, began) else None
        if verdict is Verdict.MISSING:
            return self._missing(began, ended)
        return Outcome.TIMEOUT if settings.once else None

    def error(
        self, error: LookError, began: float, ended: float, *, service_answered: bool
    ) -> Outcome | None:
        first_request = self._begin(began)
        self._stretch = None
        if self._settings.once:
            return Outcome.ERROR
        if isinstance(error, Denied) and self._settings.retry_denied:
            return None
        if not isinstance(error, Transient):
            return Outcome.ERROR
        if service_answered:
            return None
        self.due = first_request + SILENCE_LIMIT
        return Outcome.ERROR if ended + _EPSILON >= self.due else None

    def _begin(self, began: float) -> float:
        self.warnings, self.hold, self.held, self.due = [], 0.0, 0.0, None
        if self.first_request is None:
            self.first_request = began
        return self.first_request

    def _hold_to_accept(self, reading: Reading) -> float:
        settings = self._settings
        if settings.once:
            return 0.0
        if settings.stable_for is not None:
            return settings.stable_for
        if reading.hold > settings.timeout / 2:
            self.warnings.append(
                f"the hold is cut from {format_duration(reading.hold)} "
                f"to {format_duration(settings.timeout / 2)}, half the timeout"
            )
        return min(reading.hold, settings.timeout / 2)

    def _has_held(self, hold: float, began: float) -> bool:
        held = max(began - self._stretch_began, 0.0)
        if held + _EPSILON >= hold:
            return True
        self.hold, self.held, self.due = hold, held, self._stretch_began + hold
        return False

    def _missing(self, began: float, ended: float) -> Outcome | None:
        if self._missing_since is None:
            self._missing_since = ended
        self.due = self._missing_since + self._settings.appear_within
        expired = max(began, self._missing_since) + _EPSILON >= self.due
        return Outcome.NOT_FOUND if expired or self._settings.once else None

    def _warn_on_accepting(self, reading: Reading) -> None:
        if reading.verdict is Verdict.FAILED:
            self.warnings.append(f"going on in spite of a failed state: {reading.reason}")
        if reading.verdict is Verdict.MISSING and not self._settings.deleted:
            self.warnings.append(f"it was not found{self._where}; if it should be there, check the target")
        if self._settings.deleted and not self._ever_seen:
            self.warnings.append(f"it was never seen{self._where}, so check that this is where it was")
