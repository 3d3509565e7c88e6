#!/usr/bin/env bash
# Finds a Python that can run waitfor, without changing the job's own.
set -u

usable='import sys, importlib.util as u; sys.exit(sys.version_info < (3, 11) or not u.find_spec("pip"))'
for python in python3 python python3.{14,13,12,11} "${RUNNER_TOOL_CACHE:-}"/Python/3.1[1-9]*/*/bin/python3; do
  if "$python" -E -P -c "$usable" >/dev/null 2>&1; then
    exec "$python" -E -P "$GITHUB_ACTION_PATH/action/step.py"
  fi
done

found=$(python3 --version 2>/dev/null) || found="no python3"
echo "::error title=waitfor::waitfor needs Python 3.11 or newer, with pip, and this runner has $found. Add actions/setup-python before this step."
exit 2
