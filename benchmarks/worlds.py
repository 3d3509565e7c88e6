"""For the soak: each probe's command line, and how to put its resource into a state on the fake cloud."""

from collections.abc import Callable
from dataclasses import dataclass

from waitfor.testing import FakeCloud
from waitfor.testing.services.arm import DEPLOYMENTS, GROUP, Write

FOR_EVER = float("inf")


@dataclass(frozen=True)
class World:
    arguments: list[str]
    enter: Callable[[str], None]
    """Takes ready, busy, or one of `others`."""
    others: tuple[str, ...] = ("failed", "missing")
    ready_word: bytes = b""
    """What the soak replaces in a reply to make a state that no probe knows."""
    own_hold: float = 0.0
    can_be_deleted: bool = False


def _until(state: str) -> float:
    return FOR_EVER if state == "busy" else -FOR_EVER


def _alias(cloud: FakeCloud, probe: str, **more: float) -> World:
    def enter(state: str) -> None:
        function = cloud.lambda_.add("shop", alias="live", concurrency=2)
        if state in ("busy", "failed"):
            function.move("live", "2", _until(state), fails=state == "failed")
        if state == "missing":
            del function.aliases["live"]

    return World([probe, "shop:live"], enter, ready_word=b"READY", can_be_deleted=True, **more)


def _function(cloud: FakeCloud, arguments: list[str], *, can_be_deleted: bool = True) -> World:
    def enter(state: str) -> None:
        cloud.lambda_.add("shop").update(_until(state), fails=state == "failed")
        if state == "missing":
            cloud.lambda_.functions.clear()

    return World(arguments, enter, ready_word=b"Successful", can_be_deleted=can_be_deleted)


def _permission(cloud: FakeCloud) -> World:
    def enter(state: str) -> None:
        cloud.lambda_.add("shop").statements[""] = ["other", "mine"] if state == "ready" else ["other"]

    return World(["permission", "shop", "--statement-id", "mine"], enter, others=())


def _waf(cloud: FakeCloud, probe: str) -> World:
    def enter(state: str) -> None:
        cloud.waf.in_sync_at = cloud.waf_regional.in_sync_at = (
            {} if state == "missing" else {"t": _until(state)}
        )

    return World([probe, "t"], enter, others=("missing",), ready_word=b"INSYNC")


def _wafv2(cloud: FakeCloud) -> World:
    acl = cloud.wafv2.add("shop")

    def enter(state: str) -> None:
        acl.lock_token = state
        cloud.wafv2.objects = {} if state == "missing" else {acl.arn: acl}

    return World(
        ["wafv2", acl.arn, "--changed-from", "busy"], enter, others=("missing",), can_be_deleted=True
    )


def _api_gateway(cloud: FakeCloud) -> World:
    def enter(state: str) -> None:
        cloud.api_gateway.apis.clear()
        if state != "missing":
            api = cloud.api_gateway.add("abc")
            api.fails, api.stages["prod"].cache_busy_until = state == "failed", _until(state)

    return World(["api-gateway", "abc/prod"], enter, ready_word=b"AVAILABLE", can_be_deleted=True)


def _azure(cloud: FakeCloud, probe: str, target: str, at_work: str) -> World:
    def enter(state: str) -> None:
        cloud.arm.resources.clear()
        if state != "missing":
            cloud.arm.add(target, provisioningState="Failed" if state == "failed" else "Succeeded")
        if state == "busy":
            cloud.arm.add(at_work, Write(-FOR_EVER, FOR_EVER))

    return World([probe, target], enter, ready_word=b"Succeeded", can_be_deleted=True)


def _http(cloud: FakeCloud) -> World:
    def enter(state: str) -> None:
        cloud.api_gateway.add("abc").updating_until = _until(state)

    url = cloud.url.replace("//", "//me:SECRET@") + "/restapis/abc?key=SECRET"
    return World(["http", url, "--contains", "AVAILABLE", "--header", "X-Key: SECRET"], enter, others=())


_EDGE, _SHOP = f"{DEPLOYMENTS}/edge", ["--params", '{"FunctionName": "shop"}']
_QUERY = ["--query", "Configuration.LastUpdateStatus", "--equals", "Successful", "--fail-on", "Failed"]

WORLDS: dict[str, Callable[[FakeCloud], World]] = {
    "alias": lambda cloud: _alias(cloud, "alias", own_hold=3),
    "provisioned-concurrency": lambda cloud: _alias(cloud, "provisioned-concurrency"),
    "function": lambda cloud: _function(cloud, ["function", "shop"]),
    "aws waiter": lambda cloud: _function(
        cloud, ["aws", "lambda", "function-updated-v2", *_SHOP], can_be_deleted=False
    ),
    "aws query": lambda cloud: _function(cloud, ["aws", "lambda", "get-function", *_SHOP, *_QUERY]),
    "permission": _permission,
    "waf": lambda cloud: _waf(cloud, "waf"),
    "waf-regional": lambda cloud: _waf(cloud, "waf-regional"),
    "wafv2": _wafv2,
    "api-gateway": _api_gateway,
    "nginx": lambda cloud: _azure(cloud, "nginx", _EDGE, _EDGE),
    "nginx child": lambda cloud: _azure(cloud, "nginx", _EDGE, f"{_EDGE}/certificates/site"),
    "azure": lambda cloud: _azure(cloud, "azure", GROUP, GROUP),
    "http": _http,
}
