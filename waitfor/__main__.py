"""The `waitfor` program."""

import gc
import logging
import os
import sys
from contextlib import suppress
from typing import NoReturn


def main() -> NoReturn:
    # Start-up makes many objects and little garbage. The first pause in a wait turns collection on again.
    gc.disable()
    # The SDKs log warnings with tracebacks and raw replies, which go to stderr if nothing handles them.
    logging.disable()
    try:
        from waitfor.cli.main import run

        code = run(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, OSError, ValueError):
            stream.flush()
    # A request that hangs must not hold up the exit, and there is nothing to clean up.
    os._exit(code)


if __name__ == "__main__":
    main()
