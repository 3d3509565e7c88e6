import os

import pytest

from tests.support import operations, said
from waitfor import UsageError, probe
from waitfor.testing import FakeCloud
from waitfor.testing.services.arm import DEPLOYMENTS, GROUP, SUBSCRIPTION, Write

EDGE = f"{DEPLOYMENTS}/edge"


@pytest.mark.parametrize(
    ("state", "verdict"),
    [
        *[(state, "ready") for state in ("Succeeded", "SUCCEEDED")],
        *[
            (state, "busy")
            for state in ("Accepted", "Creating", "Updating", "NotSpecified", "New", "", None, 1)
        ],
        *[(state, "failed") for state in ("Failed", "canceled", "Cancelled", "Deleting", "Deleted")],
    ],
)
def test_deployment_verdicts(cloud, look, state, verdict):
    cloud.arm.add(EDGE, provisioningState=state)
    assert look(EDGE).verdict == verdict


@pytest.mark.parametrize(
    ("child", "properties", "as_neighbour", "as_target"),
    [
        ("configurations/default", {}, "ready", "ready"),
        ("configurations/default", {"provisioningState": "Accepted"}, "busy", "busy"),
        ("configurations/default", {"provisioningState": "Failed"}, "warning", "failed"),
        ("certificates/site", {"provisioningState": "Canceled"}, "warning", "failed"),
        ("certificates/site", {"provisioningState": "Deleting"}, "busy", "busy"),
        ("wafPolicies/main", {"compilingState": {"code": "InProgress"}}, "busy", "busy"),
        ("wafPolicies/main", {"compilingState": {"code": "NotStarted"}}, "busy", "busy"),
        ("wafPolicies/main", {"compilingState": {"code": "Failed"}}, "warning", "failed"),
        ("wafPolicies/main", {"applyingState": {"code": "Applying"}}, "busy", "busy"),
        ("wafPolicies/main", {"applyingState": {"code": "NotApplied"}}, "ready", "ready"),
        (
            "wafPolicies/main",
            {"compilingState": {"code": "Failed"}, "applyingState": {"code": "Removing"}},
            "busy",
            "busy",
        ),
        ("newKinds/one", {"provisioningState": "Updating"}, "ready", "busy"),
        ("apiKeys/key", {"provisioningState": None}, "ready", "ready"),
    ],
)
def test_child_verdicts(cloud, wait, look, child, properties, as_neighbour, as_target):
    cloud.arm.add(EDGE)
    cloud.arm.add(f"{EDGE}/{child}", **properties)
    neighbour = wait(EDGE, once=True).targets[0]
    assert ("warning" if neighbour.warnings else neighbour.history[-1].verdict) == as_neighbour
    assert look(f"{EDGE}/{child}").verdict == as_target


def test_a_failed_certificate_says_why(cloud, look):
    cloud.arm.add(EDGE)
    error = {"code": "Forbidden", "message": "The vault said no."}
    cloud.arm.add(f"{EDGE}/certificates/site", provisioningState="Failed", certificateError=error)
    assert (
        look(f"{EDGE}/certificates/site").reason
        == "the certificate site is Failed (Forbidden: The vault said no.)"
    )


def test_a_repair_of_a_failed_deployment_waits_for_a_busy_child(cloud, wait):
    cloud.arm.add(EDGE, provisioningState="Failed")
    cloud.arm.add(f"{EDGE}/certificates/site", Write(0, 20))
    assert wait(EDGE).outcome == "failed"
    assert wait(EDGE, allow_failed=True).elapsed_seconds >= 20 + 10


@pytest.mark.parametrize("write", [Write(6, 15), Write(6.001, 6.002)], ids=["seen", "between two looks"])
def test_a_late_background_write_restarts_the_hold(cloud, wait, write):
    cloud.arm.add(EDGE, Write(0, 2), write)
    assert write.end + 10 <= wait(EDGE).elapsed_seconds <= write.end + 13


def test_a_busy_child_on_a_later_page_is_seen(cloud, look):
    cloud.arm.page_size = 2
    cloud.arm.add(EDGE)
    for number in range(5):
        cloud.arm.add(f"{EDGE}/certificates/c{number}", Write(0, 99 if number == 4 else 0))
    assert look(EDGE).reason == "the certificate c4 is Updating"


def test_the_token_does_not_follow_a_link_or_a_redirect_to_another_origin(cloud, look):
    cloud.arm.add(EDGE)
    with FakeCloud() as other:
        cloud.reply("ListChildren", {"value": [], "nextLink": f"{other.tls_url}/x?sig=SECRET"}, times=1)
        assert look(EDGE).reason.endswith(
            "/x?... is not at " + cloud.tls_url + ", and the token is sent nowhere else"
        )
        cloud.reply("GetResource", "", status=307, headers={"Location": other.tls_url})
        assert look(EDGE).verdict == "error"
        assert not other.requests


def test_a_list_that_is_not_found_is_not_an_empty_one(cloud, look):
    cloud.arm.add(EDGE)
    cloud.reply("/configurations", {"error": {"code": "NotFound"}}, status=404)
    assert look(EDGE).verdict == "error"


def test_an_api_version_without_waf_policies_gets_a_warning(cloud, wait):
    cloud.arm.add(EDGE)
    cloud.reply("/wafPolicies", {"error": {"code": "NoRegisteredProviderFound"}}, status=400)
    result = wait(EDGE, api_version="2023-09-01")
    assert result.outcome == "ready"
    assert "not watched" in said(result)
    assert {request.query["api-version"] for request in cloud.requests[3:]} == {"2023-09-01"}


def test_targets_by_name_and_in_any_letter_case(cloud, look):
    cloud.arm.add(EDGE.replace("Nginx.NginxPlus", "NGINX.NGINXPLUS"))
    assert look(EDGE.lower() + "/").verdict == "ready"
    assert look(probe("nginx", resource_group="web", name="edge")).verdict == "ready"
    del os.environ["ARM_SUBSCRIPTION_ID"]
    assert (
        look(probe("nginx", resource_group="web", name="edge"), subscription=SUBSCRIPTION).verdict == "ready"
    )
    with pytest.raises(UsageError, match="--subscription"):
        look(probe("nginx", resource_group="web", name="edge"))


def test_deleted_is_about_the_target_and_not_its_parent(cloud, wait):
    cloud.arm.add(EDGE)
    assert wait(f"{EDGE}/certificates/old", deleted=True).outcome == "ready"
    assert wait(EDGE, deleted=True, timeout=5).outcome == "timeout"
    assert "ListChildren" not in operations(cloud)


@pytest.mark.parametrize(
    "target",
    [
        "edge",
        GROUP,
        f"{GROUP}/providers/Microsoft.Web/sites/x",
        f"{EDGE}?a=b",
        f"{EDGE}#x",
        f'{EDGE}"',
        f"{EDGE}/../x",
        f"{EDGE}/%2e%2e/x",
        DEPLOYMENTS,
    ],
)
def test_other_ids_are_refused_with_the_right_form(cloud, look, target):
    with pytest.raises(UsageError, match="nginxDeployments/NAME"):
        look(f"nginx:{target}")
    assert not cloud.requests
