"""What HTTP means, whichever service speaks it."""

import time
from urllib.parse import urlsplit

from waitfor.core.errors import UsageError


def parse_url(text: str) -> str:
    """The URL, if it is a sound http or https one. The error does not repeat it: it may hold a secret."""
    try:
        parts = urlsplit(text)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not text.isprintable() or " " in text:
        raise UsageError("that is not a URL. Write it like https://host/path, with no spaces.")
    return text


def retry_after(header: str | None) -> float:
    """The seconds that a Retry-After header asks for, as a number or a date. Zero if it is unreadable."""
    if not header:
        return 0.0
    try:
        seconds = float(header)
    except ValueError:
        from email.utils import parsedate_to_datetime

        try:
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
        except (ValueError, OverflowError):
            return 0.0
    return seconds if 0 < seconds < float("inf") else 0.0


def bad_certificate(error: BaseException) -> str:
    """OpenSSL's words for a certificate that it refused. Other TLS errors are dropped connections."""
    _, found, rest = str(error).partition("certificate verify failed")
    return "certificate verify failed" + rest.partition(" (_ssl")[0][:200] if found else ""
