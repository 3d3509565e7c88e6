"""Text from a cloud or a user stays text, wherever it is shown."""

import re
from collections.abc import Mapping

LONGEST = 2000

# C0 and C1 controls, line separators, direction overrides, and surrogates, which cannot be encoded.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")
_URL = re.compile(r"://\S+")
# GitHub Actions, Azure Pipelines and TeamCity obey these in the middle of a line too.
_LOG_COMMAND = re.compile(r"##(?=(?:vso|teamcity)?\[)", re.IGNORECASE)


def clean(text: str) -> str:
    """One bounded line with no control character, CI command, URL query or URL password."""
    text = _URL.sub(_public_part, _CONTROLS.sub(" ", text))
    text = _LOG_COMMAND.sub("## ", text).strip()
    if text.startswith("::"):
        text = ": " + text[1:]
    return text if len(text) <= LONGEST else text[: LONGEST - 3] + "..."


def clean_data(value: object) -> object:
    """`clean` for every string in JSON-like data. Anything that JSON cannot hold becomes a string."""
    if isinstance(value, Mapping):
        return {clean(str(key)): clean_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [clean_data(item) for item in value]
    if value is None or isinstance(value, int) or (isinstance(value, float) and abs(value) < float("inf")):
        return value
    return clean(str(value))


def _public_part(url: re.Match[str]) -> str:
    address, mark = re.split(r"([?#]|$)", url[0][3:], maxsplit=1)[:2]
    authority, slash, path = address.partition("/")
    return "://" + authority.rpartition("@")[2] + slash + path + (f"{mark}..." if mark else "")
