import pytest

from waitfor import UsageError
from waitfor.core.durations import format_duration, parse_duration
from waitfor.core.text import clean, clean_data


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90", 90),
        ("90s", 90),
        ("500ms", 0.5),
        ("1.5m", 90),
        ("1h30m", 5400),
        ("5 min", 300),
        (" 2H ", 7200),
        ("0", 0),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "s", "-1", "1e3", "inf", "nan", "5x", "30m1h", "1m1m", "1h30", "1,5m", "9999h"]
)
def test_what_is_not_a_duration(text):
    with pytest.raises(UsageError):
        parse_duration(text)


@pytest.mark.parametrize(
    ("seconds", "text"), [(4.24, "4.2s"), (59.99, "1m"), (125, "2m05s"), (5400, "1h30m")]
)
def test_durations_as_shown(seconds, text):
    assert format_duration(seconds) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\r\n::error::b", "a ::error::b"),
        ("\n::stop-commands::x", ": :stop-commands::x"),
        ("a ##[error]b ##vso[task.x]", "a ## [error]b ## vso[task.x]"),
        ("\x1b[2Ja\x07\u202eb\udcff", "[2Ja b"),
        ("see https://me:pw@host/path?sig=abc now", "see https://host/path?... now"),
        ("https://host?mail=me@secret", "https://host?..."),
        ("https://host/path#token=abc", "https://host/path#..."),
    ],
)
def test_text_stays_text(text, shown):
    assert clean(text) == shown


def test_data_becomes_what_json_can_hold():
    assert clean_data({"a\n": (1, float("nan"), {"b": "x\ny"}, None)}) == {
        "a": [1, "nan", {"b": "x y"}, None]
    }
