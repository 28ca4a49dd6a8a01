"""Built-in and site patterns agree on whether a message shows a fault now."""

from datetime import timedelta

import pytest

from diagnosis.model.logs import Stream
from diagnosis.patterns import built_in
from diagnosis.site_patterns.compile import Signature
from diagnosis.site_patterns.matchers import LogMatch, Match
from tests.support.build import Shop
from tests.support.views import view_of

EXPIRED = "x509: certificate has expired"


def site_pattern(**match):
    return Signature(id="site", title="Site", match=Match(log=LogMatch(**match)), grace=timedelta()).compiled(
        ""
    )


@pytest.mark.parametrize(("minutes", "counts"), [(5, True), (15, True), (25, False)])
def test_a_controller_line_is_recent_for_the_same_time_in_both(minutes, counts):
    shop = Shop()
    shop.upgrade(60)
    shop.log("", EXPIRED, Stream.CONTROLLER, minutes=minutes)
    for pattern in (
        site_pattern(contains="certificate has expired"),
        next(pattern for pattern in built_in() if pattern.id == "certificate-expired"),
    ):
        assert bool(view_of(shop, [pattern]).diagnosis.findings) is counts


@pytest.mark.parametrize(("later", "counts"), [("still waiting", True), ("Proxy accepted the login", False)])
def test_a_later_line_ends_a_site_patterns_fault(later, counts, monkeypatch):
    pattern = site_pattern(contains="proxy refused", ended_by="proxy accepted")
    monkeypatch.setattr("tests.support.build.built_in", lambda: [pattern])
    shop = Shop()
    shop.booted("shop-md-0-new", 6)
    shop.log("shop-md-0-new", "Proxy refused the login", later, minutes=5)
    assert bool(view_of(shop, [pattern]).diagnosis.findings) is counts
