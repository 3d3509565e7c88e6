import os
import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RECORDED = Path(os.environ.get("RECORDED_REPLIES") or ROOT.parent / "shared" / "recorded")
WAITFOR = [sys.executable, "-m", "waitfor"]
FUNCTION_ARN = "arn:aws:lambda:us-east-1:123456789012:function:shop"


def cli(*arguments, env=None, **options):
    """Runs the real program. Every secret of the fake cloud holds the word SECRET."""
    options = {"capture_output": True, "text": True, "timeout": 120, **options}
    done = subprocess.run([*WAITFOR, *arguments], env={**os.environ, **(env or {})}, **options)
    assert "Traceback" not in str(done.stderr)
    assert "SECRET" not in f"{done.stdout}{done.stderr}"
    return done


def start(*arguments, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen([*WAITFOR, *arguments], env={**os.environ, **(env or {})}, **options)


def until(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def operations(cloud):
    return [request.operation for request in cloud.requests]


def said(result):
    """All the text of a result."""
    return f"{result.to_dict()} {[target.advice for target in result.targets]}"
