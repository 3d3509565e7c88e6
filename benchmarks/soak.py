"""Seeded runs of the real program through random histories and faults. The fake's own truth is the judge."""

import argparse
import json
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from benchmarks.worlds import WORLDS, World
from waitfor.testing import FakeCloud
from waitfor.testing.faults import FAULTS
from waitfor.testing.messages import Request, Response

PASSING_FAULTS = ["throttle", "5xx", "drop", "truncated", "empty", "html", "html-404"] * 3 + ["hang", "drip"]
SIGN_IN = ("Metadata", "OpenIdConfiguration", "Token")


class History:
    """Timed from the first read: stale replies that show the goal, then work, then an ending."""

    def __init__(self, world: World, luck: random.Random) -> None:
        self._world, self._luck = world, luck
        self.timeout = luck.choice([3, 5, 7])
        self.options = ["--timeout", str(self.timeout), "--interval", luck.choice(["0.1", "0.3", "1"])]
        self.goal = "missing" if world.can_be_deleted and luck.random() < 0.15 else "ready"
        hold = min(world.own_hold, self.timeout / 2) if self.goal == "ready" else 0
        if not (hold and luck.random() < 0.7):
            hold = luck.choice([0, 1])
            self.options += ["--stable-for", str(hold)]
        self.options += ["--deleted"] * (self.goal == "missing") + ["--appear-within", "2"] * bool(
            world.others
        )
        self._stale_until = luck.choice([0, 0.8]) * hold
        self._work = luck.choice(["busy", "busy", "unknown"]) if world.ready_word else "busy"
        self._work_until = self._stale_until + luck.uniform(1.2 if self._stale_until else 0, 2.5)
        self._ending = luck.choice([self.goal] * 4 + [self._work, *world.others])
        self._fault_rate = luck.choice([0, 0.1, 0.3, 1 if luck.random() < 0.3 else 0.5])
        self._began: float | None = None
        self.truth = "unread"
        """At the latest read."""
        self.faults = 0

    def answer(self, request: Request, true_answer: Callable[[], Response]) -> Response:
        shown = ""
        if request.operation not in SIGN_IN:
            self._began = request.at if self._began is None else self._began
            age = request.at - self._began
            self.truth = self._work if age < self._work_until else self._ending
            shown = self.goal if age < self._stale_until else self.truth
            self._world.enter("ready" if shown == "unknown" else shown)

        def served() -> Response:
            reply = true_answer()
            unknown = (
                reply.body.replace(self._world.ready_word, b"Mystery") if shown == "unknown" else reply.body
            )
            return replace(reply, body=unknown)

        if self._luck.random() >= self._fault_rate:
            return served()
        self.faults += 1
        return FAULTS[self._luck.choice(PASSING_FAULTS)](request, served)


@dataclass(frozen=True)
class Run:
    title: str
    code: int
    late: float
    faults: int
    offences: list[str]


def run(seed: int) -> Run:
    name, luck = list(WORLDS)[seed % len(WORLDS)], random.Random(seed)
    with FakeCloud() as cloud:
        world = WORLDS[name](cloud)
        history = History(world, luck)
        cloud.intercept(history.answer)
        command = [sys.executable, "-m", "waitfor", *world.arguments, *history.options, "--json", "--verbose"]
        began = time.monotonic()
        done = subprocess.run(command, env=cloud.environment(), capture_output=True, text=True, timeout=60)
        late = time.monotonic() - began - history.timeout
    output, code = done.stdout + done.stderr, done.returncode
    checks = {
        "false ready": code == 0 and history.truth != history.goal,
        "a verdict that was not true": {1: "failed", 4: "missing"}.get(code, history.truth) != history.truth,
        "gave up on a passing fault": code not in (0, 1, 4, 124),
        "more than 2 s late": late > 2,
        "traceback": "Traceback" in output or "a bug in" in output,
        "secret in the output": "SECRET" in output,
        "JSON disagrees": json.loads(done.stdout or "{}").get("exit_code") != code,
    }
    offences = [f"{offence}\n{output}" for offence, happened in checks.items() if happened]
    return Run(f"seed {seed} ({name})", code, late, history.faults, offences)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=560)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=4)
    options = parser.parse_args()
    with ThreadPoolExecutor(options.jobs) as threads:
        runs = list(threads.map(run, range(options.first_seed, options.first_seed + options.runs)))
    for each in runs:
        for offence in each.offences:
            print(f"{each.title}: {offence}")
    codes = ", ".join(
        f"{count} exited {code}" for code, count in sorted(Counter(each.code for each in runs).items())
    )
    bad = sum(bool(each.offences) for each in runs)
    print(f"{len(runs)} runs through {sum(each.faults for each in runs)} faults: {codes}.")
    print(f"The latest exit was {max(each.late for each in runs):.2f} s past the deadline.")
    print(f"Runs that broke a rule: {bad}.")
    return 1 if bad else 0


if __name__ == "__main__":
    sys.exit(main())
