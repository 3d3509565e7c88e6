"""Every cloud probe against every fault: none is ever taken for ready, or for gone."""

import pytest

from tests.support import said
from waitfor import probe
from waitfor.testing.messages import Response
from waitfor.testing.services.arm import DEPLOYMENTS, GROUP

FAULTS = ["throttle", "5xx", "drop", "truncated", "empty", "html", "html-404"]
READS = (
    "GET /20",
    "GET /restapis",
    "GET /subscriptions",
    "GetWebACL",
    "GetChangeTokenStatus",
    "DescribeTable",
)


def calm_targets(cloud):
    cloud.lambda_.add("shop", alias="live", concurrency=1).statements[""] = ["s"]
    cloud.api_gateway.add("abc")
    cloud.waf.sync_seconds = 0
    table = {"params": {"TableName": "t"}}
    cloud.reply("DescribeTable", {"Table": {"TableStatus": "ACTIVE"}})
    return {
        "alias": "alias:shop:live",
        "function": "function:shop",
        "provisioned-concurrency": "provisioned-concurrency:shop:live",
        "permission": probe("permission", "shop", statement_id="s"),
        "api-gateway": "api-gateway:abc/prod",
        "wafv2": cloud.wafv2.add("acl").arn,
        "waf": f"waf:{cloud.waf.spend()}",
        "aws waiter": probe("aws", "dynamodb table-exists", **table),
        "aws read": probe(
            "aws", "dynamodb describe-table", query="Table.TableStatus", equals="ACTIVE", **table
        ),
        "nginx": cloud.arm.add(f"{DEPLOYMENTS}/edge").id,
        "azure": cloud.arm.add(GROUP).id,
    }


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_neither_ready_nor_gone(cloud, wait, fault):
    for when in READS:
        cloud.fail(fault, when)
    targets = calm_targets(cloud)
    deletable = [target for name, target in targets.items() if name not in ("waf", "aws waiter")]
    for result in (wait(targets.values(), timeout=20), wait(deletable, timeout=20, deleted=True)):
        assert {target.outcome for target in result.targets} == {"timeout"}
        assert {change.verdict for target in result.targets for change in target.history} == {"error"}
        assert "SECRET" not in said(result)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_passes_is_waited_out(cloud, wait, fault):
    for when in READS:
        cloud.fail(fault, when, times=2)
    result = wait(calm_targets(cloud).values())
    assert result.outcome == "ready"
    assert "SECRET" not in said(result)


@pytest.mark.parametrize(
    "body", [{}, [], {"unrelated": 1}, "null", {"Configuration": 1, "id": [], "WebACL": "x"}]
)
def test_json_that_does_not_describe_the_target_is_not_ready(cloud, wait, body):
    for when in READS:
        cloud.reply(when, body)
    assert {target.outcome for target in wait(calm_targets(cloud).values(), timeout=20).targets} == {
        "timeout"
    }


def test_a_proxys_json_404_is_not_gone(cloud, wait):
    page = Response(404, b'{"code": "NotFound", "message": "No route"}')
    for when in READS:
        cloud.intercept(lambda request, truth: page, when)
    targets = [target for name, target in calm_targets(cloud).items() if name not in ("waf", "aws waiter")]
    assert {target.outcome for target in wait(targets, timeout=20, deleted=True).targets} == {"timeout"}


def test_a_denied_read_names_the_right(cloud, wait):
    for when in READS:
        cloud.fail("denied", when)
    result = wait(calm_targets(cloud).values(), once=True)
    assert [target.reason.split()[0] for target in result.targets] == [
        "lambda:GetAlias",
        "lambda:GetFunction",
        "lambda:GetProvisionedConcurrencyConfig",
        "lambda:GetPolicy",
        "apigateway:GET",
        "wafv2:GetWebACL",
        "waf:GetChangeTokenStatus",
        "dynamodb:DescribeTable",
        "dynamodb:DescribeTable",
        "Nginx.NginxPlus/nginxDeployments/read",
        "Microsoft.Resources/subscriptions/resourceGroups/read",
    ]
