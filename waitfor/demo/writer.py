"""One of the parallel writers in `waitfor demo conflicts`: it adds a method response, and does not retry."""

import sys
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import ClientError


def client(service: str) -> Any:
    return botocore.session.Session().create_client(service, config=Config(retries={"total_max_attempts": 1}))


if __name__ == "__main__":
    api, status = sys.argv[1:]
    try:
        client("apigateway").put_method_response(
            restApiId=api, resourceId="root", httpMethod="GET", statusCode=status
        )
    except ClientError as error:
        sys.exit(str(error))
