from datetime import timedelta

from tests.support.build import KEY, NOW, Shop
from tests.support.views import session_of


def test_each_deadline_brings_a_diagnosis_and_nothing_else_does():
    shop = Shop()
    shop.joining(1)
    session = session_of(shop)
    while not session.views[KEY].diagnosis.findings:
        before, deadline = session.views[KEY], session.next_deadline()
        session.store.clock.time = deadline - timedelta(milliseconds=1)
        session.step()
        assert session.views[KEY] is before
        session.store.clock.time = deadline
        session.step()
        assert session.views[KEY].diagnosis.at == deadline
    assert session.now() > NOW
