"""Against a fake of AWS that others wrote."""

import io
import zipfile

from tests.support import start
from waitfor import probe


def test_alias_blocks_until_another_client_clears_the_weights(moto):
    aws, package = moto("lambda"), io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("app.py", "")
    role = moto("iam").create_role(RoleName="shop", AssumeRolePolicyDocument="{}")["Role"]["Arn"]
    code = {"ZipFile": package.getvalue()}
    aws.create_function(
        FunctionName="shop", Runtime="python3.12", Handler="app.h", Role=role, Code=code, Publish=True
    )
    alias = {"FunctionName": "shop", "Name": "live", "FunctionVersion": "1"}
    aws.create_alias(**alias, RoutingConfig={"AdditionalVersionWeights": {"2": 1.0}})

    process = start("ready", "alias:shop:live", "function:shop", "--role-arn", role, "--timeout", "90")
    assert any("busy: moving to version 1" in line for line in process.stderr)
    assert process.poll() is None
    aws.update_alias(**alias, RoutingConfig={"AdditionalVersionWeights": {}})
    assert "all 2 targets are ready" in process.communicate()[1]
    assert process.returncode == 0


def test_wafv2(moto, wait):
    aws, asked = moto("wafv2"), {"Name": "blocked", "Scope": "REGIONAL", "Addresses": []}
    made = aws.create_ip_set(**asked, IPAddressVersion="IPV4")["Summary"]
    assert wait(made["ARN"], changed_from=made["LockToken"], once=True).outcome == "timeout"
    aws.update_ip_set(**asked, Id=made["Id"], LockToken=made["LockToken"])
    assert wait(made["ARN"], changed_from=made["LockToken"]).outcome == "ready"


def test_api_gateway(moto, wait):
    aws = moto("apigateway")
    api = aws.create_rest_api(name="shop")
    method = {"restApiId": api["id"], "resourceId": api["rootResourceId"], "httpMethod": "GET"}
    aws.put_method(**method, authorizationType="NONE")
    aws.put_method_response(**method, statusCode="200")
    aws.put_integration(**method, type="MOCK")
    deployment = aws.create_deployment(restApiId=api["id"], stageName="prod")["id"]
    conditions = {"deployment_id": deployment, "method_response": f"{api['rootResourceId']}:GET:200"}
    assert wait(f"api-gateway:{api['id']}/prod", **conditions).outcome == "ready"
    assert wait(f"api-gateway:{api['id']}/test", once=True).outcome == "not_found"


def test_an_ec2_waiter(moto, wait):
    aws = moto("ec2")
    ids = {
        "InstanceIds": [
            aws.run_instances(ImageId="ami-1", MinCount=1, MaxCount=1)["Instances"][0]["InstanceId"]
        ]
    }
    assert wait("aws:ec2 instance-running", params=ids).outcome == "ready"
    aws.terminate_instances(**ids)
    assert wait("aws:ec2 instance-running", params=ids).outcome == "failed"


def test_s3_waiters_and_a_streaming_read(moto, wait):
    key = {"Bucket": "shop", "Key": "flag"}
    moto("s3").create_bucket(Bucket="shop")
    assert wait("aws:s3 object-exists", params=key, once=True).outcome == "timeout"
    assert wait("aws:s3 object-not-exists", params=key).outcome == "ready"
    moto("s3").put_object(**key, Body=b"<html>")
    read = probe("aws", "s3 get-object", query="ContentLength", equals=6)
    assert wait(["aws:s3 object-exists", read], params=key).outcome == "ready"


def test_a_query_on_sqs_and_a_waiter_on_iam(moto, wait):
    params = {"QueueUrl": moto("sqs").create_queue(QueueName="jobs")["QueueUrl"], "AttributeNames": ["All"]}
    drained = probe(
        "aws",
        "sqs get-queue-attributes",
        params=params,
        query="Attributes.ApproximateNumberOfMessages",
        equals=0,
    )
    moto("iam").create_role(RoleName="new", AssumeRolePolicyDocument="{}")
    assert wait([drained, probe("aws", "iam role-exists", params={"RoleName": "new"})]).outcome == "ready"
