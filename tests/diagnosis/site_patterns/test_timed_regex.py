from datetime import timedelta

import pytest

from diagnosis.engine import Rules, diagnose
from diagnosis.framework.memory import Memory
from diagnosis.site_patterns.compile import Signature
from diagnosis.site_patterns.matchers import ConditionMatch, Match
from diagnosis.site_patterns.timed_regex import TimedRegex
from tests.support.build import NOW, Shop, say


@pytest.mark.parametrize(
    "source", ["a" * 501, "(" * 100 + "a" + "){9}" * 100, "(a{1000}){1000}", "a{99999999999}", "(", "[b-a]"]
)
def test_an_expression_that_cannot_be_compiled_quickly_is_refused(source):
    with pytest.raises(ValueError):
        TimedRegex(source)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"(\d{1,3}\.){3}\d{1,3}:2379", "dial 192.0.2.11:2379"),
        (r"failed.*pull.*(503|refused)", "Failed to pull:\nconnection refused"),
        (r".*timed out.*", "it timed out"),
        (r"node \S+ at [^:]+:\d+ (is|was) (down|gone)", "node a at b:1 is gone"),
        (r"(mount|attach)\w* .*(denied|refused)", "mounting x: denied"),
        (r"^Machine \S+ reports \w+ is (false|unknown) \(.*\)$", "Machine a reports B is false (x)"),
        (r"(?i)x509: certificate (has )?expired", "x509: certificate has expired"),
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "00000000-0000-0000-0000-000000000000"),
        (r'{"code": 5\d\d}', '{"code": 503}'),
        (r"(\w+) \1 [[:digit:]]+", "no no 4"),
    ],
)
def test_the_expressions_that_people_write_match(source, text):
    assert TimedRegex(source).groups_in(text) == {}
    assert TimedRegex(source).groups_in("something else") is None


def test_a_pattern_that_times_out_is_named_and_stays_off(monkeypatch):
    monkeypatch.setattr("diagnosis.site_patterns.timed_regex.TIMEOUT_SECONDS", 0.01)
    match = ConditionMatch(kind="Machine", type="Ready", status="False", message=TimedRegex("(a|aa)+$"))
    site = [
        Signature(id="slow", title="Slow", match=Match(condition=match), grace=timedelta()).compiled("file")
    ]
    for message in ("a" * 200 + "!", "a"):
        shop = Shop()
        say(shop.workers[0], "Ready", False, "Why", message)
        diagnosis = diagnose(shop.snapshot(), Memory(), NOW, Rules(tuple(site)))
        (error,) = diagnosis.errors
        assert error.startswith("slow: ") and "this pattern is off" in error
        assert not diagnosis.findings
