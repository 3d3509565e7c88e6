"""For tests of probes and of deploy scripts: no cloud, and no real waiting."""

from waitfor.testing.clock import FakeClock
from waitfor.testing.cloud import FakeCloud
from waitfor.testing.scripted import ScriptedProbe

__all__ = ["FakeClock", "FakeCloud", "ScriptedProbe"]
