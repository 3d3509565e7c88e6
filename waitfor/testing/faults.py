"""What can go wrong between a client and a service."""

from collections.abc import Callable
from dataclasses import replace

from waitfor.testing.messages import Refusal, Request, Response

# Takes the request, and the way to get the service's true answer.
Answer = Callable[[Request, Callable[[], Response]], Response]

_PAGE = b"<!DOCTYPE html><html><body><h1>Sign in to the network</h1></body></html>"
_HTML = {"Content-Type": "text/html"}


def _refusing(status: int, aws_code: str, azure_code: str, message: str) -> Answer:
    return lambda request, _: Refusal(
        status, aws_code if request.access_key else azure_code, message
    ).response(request)


FAULTS: dict[str, Answer] = {
    "throttle": _refusing(429, "TooManyRequestsException", "TooManyRequests", "Rate exceeded"),
    "5xx": _refusing(503, "ServiceUnavailableException", "ServiceUnavailable", "The service is unavailable."),
    "denied": _refusing(
        403, "AccessDeniedException", "AuthorizationFailed", "This identity is not authorized."
    ),
    "drop": lambda request, truth: Response(delivery="drop"),
    "hang": lambda request, truth: Response(delivery="hang"),
    "drip": lambda request, truth: Response(delivery="drip"),
    "truncated": lambda request, truth: replace(truth(), delivery="truncated"),
    "empty": lambda request, truth: Response(),
    "html": lambda request, truth: Response(200, _PAGE, _HTML),
    "html-404": lambda request, truth: Response(404, _PAGE, _HTML),
}
