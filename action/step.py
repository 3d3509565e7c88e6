"""The GitHub Action: install waitfor once a job, then run it with the step's inputs as its arguments."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
import venv
from pathlib import Path
from typing import NoReturn

CHECKOUT = Path(__file__).resolve().parent.parent
SCRIPTS, EXE = ("Scripts", ".exe") if os.name == "nt" else ("bin", "")


def fail(message: str, code: int = 2) -> NoReturn:
    print(f"::error title=waitfor::{message}", flush=True)
    sys.exit(code)


def given(name: str) -> str:
    return os.environ.get(f"WAITFOR_INPUT_{name}", "").strip()


def arguments() -> list[str]:
    probe = given("PROBE") or "ready"
    if probe == "probes" and not given("TARGETS"):
        return [probe]
    if probe in ("run", "demo", "probes") or not re.fullmatch(r"[a-z][a-z0-9-]*", probe):
        fail("The input `probe` must be `ready` or the name of a probe, such as `alias`.")
    if given("ALLOW_FAILED").lower() not in ("true", "false", ""):
        fail("The input `allow-failed` must be true or false.")
    try:
        extra = shlex.split(re.sub(r"\\\r?\n", "", given("ARGS")))
    except ValueError as error:
        fail(f"The input `args` cannot be split into words: {error}.")
    options = [
        f"--{name.lower().replace('_', '-')}={given(name)}"
        for name in ("TIMEOUT", "STABLE_FOR")
        if given(name)
    ]
    if given("ALLOW_FAILED").lower() == "true":
        options.append("--allow-failed")
    targets = [line.strip() for line in given("TARGETS").split("\n") if line.strip()]
    return [probe, "--github", *options, *extra, "--", *targets]


def install() -> Path:
    """The folder of the programs. The runner empties RUNNER_TEMP between jobs."""
    home = Path(os.environ["RUNNER_TEMP"], "waitfor-" + hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:12])
    if not (home / "installed").exists():
        venv.create(home, clear=True, symlinks=os.name != "nt")
        pip = [
            sys.executable,
            "-E",
            "-P",
            "-m",
            "pip",
            "--python",
            str(home / SCRIPTS / f"python{EXE}"),
            "install",
        ]
        # Compiling takes longer than all the rest, and most of those files are never imported.
        pip += [
            "--no-deps",
            "--no-compile",
            "--no-user",
            "--disable-pip-version-check",
            "--no-warn-script-location",
        ]
        environment = {
            name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PIP_TARGET")
        }
        pins = ["--only-binary", ":all:", "--requirement", str(CHECKOUT / "action" / "requirements.txt")]
        for what in (pins, ["--no-build-isolation", str(CHECKOUT)]):
            done = subprocess.run([*pip, *what], env=environment, stdout=subprocess.DEVNULL)
            if done.returncode:
                fail("waitfor could not be installed. pip's reason is in this step's log.", 3)
        (home / "installed").touch()
    return home / SCRIPTS


def main() -> None:
    words = arguments()
    programs = install()
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        outputs.write(f"program={programs / f'waitfor{EXE}'}\n")
    # As variables and not as options, so that a probe of another cloud ignores them.
    os.environ.update(
        {f"WAITFOR_{name}": given(name) for name in ("REGION", "PROFILE", "ROLE_ARN") if given(name)}
    )
    command = [str(programs / f"python{EXE}"), "-I", "-m", "waitfor", *words]
    if os.name == "nt":
        sys.exit(subprocess.run(command).returncode)
    os.execv(command[0], command)


if __name__ == "__main__":
    main()
