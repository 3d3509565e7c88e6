import json
import sys

import pytest

from tests.tools.programs import call

UUID = "14e0db71-5d35-4eb5-b481-8945cf9d10c2"


@pytest.fixture
def programs(tmp_path):
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv" / "bin"


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_install_runs_the_demo_outside_the_checkout(programs, checkout, tmp_path, way):
    source = f"git+file://{checkout}"
    if way == "wheel":
        call(programs / "pip", "wheel", "--no-deps", checkout, cwd=tmp_path)
        (source,) = tmp_path.glob("*.whl")
    call(programs / "pip", "install", "--no-compile", source)
    assert (
        "PutProvisionedConcurrencyConfig: accepted" in call(programs / "waitfor", "demo", cwd=programs).stdout
    )
    assert list(programs.parent.glob("lib/*/site-packages/waitfor/py.typed"))


def test_the_example_plugin_in_a_clean_environment(programs, checkout, live_cloud):
    plugin = checkout / "examples" / "plugin"
    call(programs / "pip", "install", "--no-compile", checkout, plugin, "pytest")
    call(programs / "pytest", "--rootdir", plugin, "-c", "/dev/null", plugin)

    live_cloud.reply(UUID, {"UUID": UUID, "State": "Enabled"})
    arn = f"arn:aws:lambda:eu-west-1:123456789012:event-source-mapping:{UUID}"
    result = json.loads(call(programs / "waitfor", "ready", arn, "--json", "--quiet").stdout)
    assert (result["targets"][0]["probe"], live_cloud.requests[0].region) == ("event-source", "eu-west-1")
    assert call(programs / "waitfor", "run", "--quiet", "--on", arn, "--", "echo", "ran").stdout == "ran\n"
    assert "[waitfor-event-source]" in call(programs / "waitfor", "probes").stdout
