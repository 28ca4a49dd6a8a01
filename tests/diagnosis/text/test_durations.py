from datetime import timedelta

import pytest

from collectors.wire.meta import duration
from diagnosis.text.durations import LONGEST, go_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0", 0),
        ("5m0s", 300),
        ("1.5h", 5400),
        (".5m", 30),
        ("1h30m10s", 5410),
        ("250ms", 0.25),
        ("500µs", 0.0005),
    ],
)
def test_a_go_duration_means_the_same_everywhere(text, seconds):
    assert go_duration(text) == parse_duration(text) == duration(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("1d", 86400), ("1H 30m", 5400), ("0.5", 0.5)])
def test_only_people_may_type_days_and_bare_seconds(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)
    assert go_duration(text) is None


@pytest.mark.parametrize("text", ["", "m", "soon", "5m5", "5x", "1e3s", "--5m", "5m later", "1.2.3s"])
def test_what_is_no_duration(text):
    assert go_duration(text) is None
    with pytest.raises(ValueError, match="is not a duration"):
        parse_duration(text)


def test_a_negative_timeout_in_an_object_is_no_timeout():
    assert go_duration("-5m") == timedelta(minutes=-5)
    assert duration("-5m") == timedelta()
    with pytest.raises(ValueError, match="is not a duration"):
        parse_duration("-5m")


def test_a_huge_duration_is_cut_in_an_object_and_refused_when_typed():
    assert go_duration("99999999999h") == duration("", 10**18) == LONGEST
    with pytest.raises(ValueError, match="too long"):
        parse_duration("99999999999h")
