"""Many targets, many processes and a long wait: requests and memory."""

import bisect
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress

from botocore.exceptions import ClientError

from benchmarks.peers import WAITFOR
from waitfor.demo.writer import client
from waitfor.testing import FakeCloud

# A child's peak memory starts at its parent's, so a small parent must start it.
_MEASURED = """
import resource, subprocess, sys, time
began = time.monotonic()
subprocess.run(sys.argv[1:], check=True)
print(time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""
_LONG_WAIT = """
import contextlib, resource, waitfor, waitfor.testing
marks = [0]
def note(event):
    if event.at_seconds >= marks[-1] + 600:
        marks.append(marks[-1] + 600)
        print(round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))
with contextlib.suppress(waitfor.TimedOut):
    targets = [f"function:f{number}" for number in range(1000)]
    waitfor.wait(targets, timeout="1h", clock=waitfor.testing.FakeClock(), on_event=note)
"""


def _met(condition: bool) -> str:
    return "met" if condition else "MISSED"


def many_targets() -> list[str]:
    lines = [
        "| Targets | Time | Budget allows | Ratio | Requests | Busiest 2 s | Memory | Targets |",
        "|---" * 8 + "|",
    ]
    for probe, count, quota, needed in (
        ("function", 100, 100, 100),
        ("function", 1000, 100, 1000),
        ("alias", 60, 15, 240),
    ):
        with FakeCloud() as cloud:
            for number in range(count):
                cloud.lambda_.add(f"f{number}", alias="live", concurrency=1)
            targets = [f"f{number}:live" if probe == "alias" else f"f{number}" for number in range(count)]
            command = [sys.executable, "-c", _MEASURED, WAITFOR, probe, "--quiet", *targets]
            seconds, memory = map(float, subprocess.check_output(command, env=cloud.environment()).split())
        times = [request.at for request in cloud.requests]
        busiest = max(bisect.bisect_left(times, at + 2) - place for place, at in enumerate(times)) / (
            2 * quota
        )
        allowed = (needed - quota / 4) / (
            quota / 2
        )  # Half the quota, after a burst of half a second's worth.
        met = _met(seconds <= 1.25 * allowed and busiest <= 0.8 and memory <= 150)
        lines.append(
            f"| {count} `{probe}` | {seconds:.1f} s | {allowed:.1f} s | {seconds / allowed:.2f} "
            f"| {len(times)} | {busiest:.0%} of the quota | {memory:.0f} MB | {met} |"
        )
    return lines


def shared_quota() -> list[str]:
    with FakeCloud() as cloud, cloud.in_environment():
        cloud.lambda_.enforce_quotas = True
        for number in range(11):
            cloud.lambda_.add(f"f{number}", alias="live", concurrency=1).move("live", "2", 999)
        aws, began = client("lambda"), time.monotonic()
        commands = [[WAITFOR, "alias", f"f{number}:live", "--timeout", "60"] for number in range(10)]
        waits = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
        while any(wait.poll() is None for wait in waits):
            with suppress(ClientError):
                aws.update_alias(FunctionName="f10", Name="live", FunctionVersion="2")
            time.sleep(0.2)
    writes = [request for request in cloud.requests if request.method == "PUT"]
    rate = (len(cloud.requests) - len(writes)) / 60
    throttled = sum(write.status == 429 and write.at > began + 5 for write in writes)
    return [
        f"Ten waits made {rate:.1f} requests a second, of a quota of 15. After the first 5 s, "
        f"{throttled} of the writer's {len(writes)} calls were throttled: "
        f"{_met(rate < 7.5 and not throttled)}."
    ]


def long_wait() -> list[str]:
    with FakeCloud() as cloud:
        cloud.requests = deque(maxlen=1)
        for number in range(1000):
            cloud.lambda_.add(f"f{number}").update(float("inf"))
        memory = subprocess.check_output(
            [sys.executable, "-c", _LONG_WAIT], env=cloud.environment(), text=True
        ).split()
    flat = int(memory[-1]) <= 1.05 * int(memory[0])
    return [f"Peak memory at each tenth minute: {', '.join(memory)} MB: {_met(flat)}."]
