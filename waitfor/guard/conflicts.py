"""The errors that another try can cure, as the AWS CLI, boto3, az and Terraform print them.

AWS gives "already exists" the same code as a real conflict, so there the message must match too.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conflict:
    name: str
    code: str
    then: str = ""
    """A regex for what must soon follow the code. Letter case and white space do not count."""
    not_after: tuple[str, ...] = ()
    only_after: tuple[str, ...] = ("",)


# A plan can print a throttle's code as data, in a state machine's retry rule. An error goes on with these.
_AS_AN_ERROR = r'\A(?:[):]|",?"?Message)'
# The plainer codes can also end a resource's name, and Terraform prints a colon after that.
_AS_A_CODE = ("(", ",", ":", '"', "error")
_THROTTLES = (
    "BandwidthLimitExceeded",
    "PriorRequestNotComplete",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestThrottled",
    "SlowDown",
    "ThrottledException",
    "Throttling",
    "ThrottlingException",
    "TooManyRequests",
    "TooManyRequestsException",
    "TransactionInProgressException",
)

CONFLICTS = (
    Conflict("a Lambda update is in progress", "ResourceConflictException", "An update is in progress"),
    Conflict("the Lambda function is Pending", "ResourceConflictException", "following state: '?Pending"),
    Conflict("a concurrent Lambda update", "ResourceConflictException", "concurrent update operation"),
    Conflict(
        "the alias still has weights", "InvalidParameterValueException", "Alias with weights can not be used"
    ),
    Conflict("a concurrent API Gateway write", "ConflictException", "due to concurrent modification"),
    Conflict("an API Gateway update is in progress", "ConflictException", "already an update in progress"),
    Conflict("an API Gateway update is in progress", "BadRequestException", "already an update in progress"),
    Conflict("a stale WAF change token", "WAFStaleDataException"),
    Conflict("a stale WAF lock token", "WAFOptimisticLockException"),
    Conflict("a WAF resource is not available yet", "WAFUnavailableEntityException"),
    Conflict("another Azure operation is in progress", "AnotherOperationInProgress"),
    Conflict("another Azure operation is in progress", "RetryableErrorDueToAnotherOperation"),
    Conflict("another Azure operation is in progress", "StorageAccountOperationInProgress"),
    Conflict("an Azure resource is not provisioned yet", "ReferencedResourceNotProvisioned"),
    Conflict("an error that Azure calls retryable", "RetryableError", not_after=("Non", "Non-", "retry.")),
    *(
        Conflict(
            "a throttle", code, _AS_AN_ERROR, only_after=("",) if code.endswith("Exception") else _AS_A_CODE
        )
        for code in _THROTTLES
    ),
    # This one also stands for quotas that no wait will lift.
    Conflict("a throttle", "LimitExceededException", "Rate exceeded|Too many requests|throttl"),
    Conflict("a throttle", "An error occurred (429)"),
    Conflict("a throttle", "StatusCode: 429"),
    Conflict("a throttle", "unexpected status 429"),
)
