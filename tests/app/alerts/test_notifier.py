import asyncio
import json
from datetime import timedelta

import pytest

from app.alerts import command as notify_command
from app.alerts.notifier import Notifier
from app.cli.commands.wait import WaitOptions, wait
from app.session.multi import MultiSession
from app.session.session import Mode
from collectors.errors import UserError
from collectors.store.updates import ListFinished, Listing, ListStarted, SourceChanged
from collectors.wire.codecs import Api
from diagnosis.model.sources import Source, SourceState
from diagnosis.rollout.status import POOLS_FOLLOW_WITHIN
from tests.support.alerts import appending_to, delivered, hurry
from tests.support.build import CAPI, KEY, NEW, NOW, Shop
from tests.support.stage import Stage
from tests.support.stories import finished, rolling, with_harmless_finding
from tests.support.views import become, session_of, upgraded


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    hurry(monkeypatch, blind=0, calm=0, gather=0)
    monkeypatch.setattr(notify_command, "CLOSING_SECONDS", 0.1)


def listening(session, written, errors=None):
    return Notifier(
        MultiSession([session]), [], written.append, (errors if errors is not None else []).append
    ).listening()


async def told(shops, mode=Mode.LIVE, errors=None, **settings):
    """What the terminal gets as the cluster goes through these states."""
    session, written = session_of(shops[0], mode, **settings), []
    async with listening(session, written, errors) as notifier:
        for shop in shops[1:]:
            notifier._send_due()
            become(session, shop)
    return written


def sites(**settings):
    sessions = [session_of(rolling(30), **own) for own in settings.values()]
    for context, session in zip(settings, sessions, strict=True):
        session.context = session.feed.label = context
    return MultiSession(sessions)


async def test_a_stall_its_end_and_a_completion_are_told_once_each(tmp_path):
    confirmed, blind = rolling(30), rolling(30)
    confirmed.log(
        "shop-cp-new", "error execution phase control-plane-join/etcd: etcdserver: unhealthy cluster"
    )
    blind.source("management", "stale", minutes=29)
    story = [Shop(), rolling(), rolling(30), blind, rolling(30), confirmed, rolling(), finished(), finished()]
    stall, moving, done = await told(story, notify_command=appending_to(tmp_path / "got"))
    assert (stall[0], moving[0], done[0]) == ("\a", "\a", "\a")
    assert "retail/shop is stalled: etcd-join-timeout on Machine/shop-cp-new" in stall
    assert f"retail/shop is done at {NEW}" in done
    first, _, last = events = delivered(tmp_path / "got")
    assert [event["event"] for event in events] == ["stalled", "moving", "done"]
    assert (first["finding"]["pattern"], last["finding"]) == ("etcd-join-timeout", None)
    assert first["text"].endswith(f"{first['finding']['summary']} Next: {first['finding']['advice']}")


async def test_a_rollout_that_stops_at_a_held_pool_is_told_as_held(tmp_path):
    held = upgraded()
    held.use_class(NEW, "defer-upgrade")
    (written,) = await told([rolling(), held, held], notify_command=appending_to(tmp_path / "got"))
    assert "retail/shop is held: " in written
    assert json.loads((tmp_path / "got").read_text())["event"] == "held"


async def test_a_steady_cluster_and_a_harmless_finding_tell_nothing():
    assert await told([Shop(), with_harmless_finding(Shop()), with_harmless_finding(rolling())]) == []


async def test_completion_is_told_when_the_pools_turn_out_not_to_follow():
    session, written = session_of(rolling()), []
    async with listening(session, written):
        become(session, upgraded(minutes=0))
        assert written == []
        session.store.clock.time = NOW + POOLS_FOLLOW_WITHIN + timedelta(seconds=1)
        assert await session.until(lambda: written, 30)
    assert "shop-md-0 is not set to" in written[0]


async def test_a_stall_is_told_once_its_first_answers_are_in():
    session, written = session_of(rolling(30)), []
    session.feed.busy = lambda key: key == KEY
    async with listening(session, written):
        await asyncio.sleep(0)
        assert written == []
        del session.feed.busy
        assert await session.until(lambda: written, 30)


async def test_a_replay_never_runs_the_command_and_the_bell_can_be_off(tmp_path):
    (written,) = await told(
        [rolling(30)], Mode.REPLAY, notify_command=appending_to(tmp_path / "got"), bell=False
    )
    assert "\a" not in written
    assert not (tmp_path / "got").exists()


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (("true", "\0"), "did not start: embedded null byte"),
        (("sh", "-c", "echo refused >&2; exit 7"), "exited with status 7. refused"),
        (("sleep", "600"), "was stopped after"),
    ],
)
async def test_a_failing_command_is_reported(command, said, monkeypatch):
    monkeypatch.setattr(notify_command, "COMMAND_SECONDS", 0.2 if "sleep" in command else 60)
    errors = []
    await told([rolling(30)], errors=errors, notify_command=command)
    assert all(said in error for error in errors)
    assert ["was not delivered" in error for error in errors] in ([False, True], [True])


@pytest.mark.parametrize("program", ["/no/such/program", "no-such-program", __file__])
async def test_a_command_that_cannot_start_is_refused_before_there_is_an_alert_to_lose(program):
    with pytest.raises(UserError, match="is not found, or is not executable"):
        await told([Shop()], notify_command=(program,))


async def test_a_command_that_fails_is_tried_again_and_holds_up_no_other(tmp_path):
    got, mended = tmp_path / "got", tmp_path / "mended"
    picky = (
        "sh",
        "-c",
        f"""read -r line; case $line in *'"event": "stalled"'*) test -e {mended} || exit 1;; esac; printf '%s\\n' "$line" >> {got}""",
    )
    session, errors = session_of(rolling(30), notify_command=picky), []
    async with listening(session, [], errors) as notifier:
        assert await session.until(lambda: notifier.outbox.failing, 30)
        become(session, rolling(1, "shop-cp-next"))
        assert await session.until(lambda: delivered(got), 30)
        mended.touch()
        assert await session.until(lambda: not notifier.outbox.failing, 30)
    assert [event["event"] for event in delivered(got)] == ["moving", "stalled"]
    assert errors == ["The notify command sh exited with status 1. Trying again."]


async def test_one_cause_goes_once_to_each_command_with_its_own_clusters(tmp_path):
    ours, theirs = ({"notify_command": appending_to(tmp_path / name)} for name in ("ours", "theirs"))
    async with Notifier(sites(east=ours, west=ours, north=theirs), [], len, print).listening():
        pass
    (joint,), (single,) = delivered(tmp_path / "ours"), delivered(tmp_path / "theirs")
    assert [each["context"] for each in joint["affected"]] == ["east", "west"]
    assert joint["text"].endswith("Also affected: west/retail/shop.")
    assert single["affected"] == [{"context": "north", "namespace": "retail", "name": "shop"}]


async def test_a_context_that_holds_no_named_cluster_is_not_missed():
    _, west = sessions = sites(east={}, west={})
    sent = []
    for session in sessions:
        session.store.apply(SourceChanged(None, Source("management", SourceState.STALE)))
    async with Notifier(sessions, ["west/retail/shop"], len, print, sent.append).listening():
        assert await west.until(lambda: any(each["event"] == "blind" for each in sent), 30)
    assert {subject["context"] for each in sent for subject in each["affected"]} == {"west"}


async def test_a_context_that_never_answered_is_missed_although_another_has_the_name():
    sessions, sent = sites(east={}, west={}), []
    dead = Stage(None)
    dead.source("management", SourceState.UNREACHABLE, None)
    sessions = MultiSession([*sessions, dead.session])
    async with Notifier(sessions, ["shop"], len, print, sent.append).listening():
        assert await sessions.until(lambda: any(each["event"] == "blind" for each in sent), 30)


@pytest.mark.parametrize("names", [[], ["shop"]])
async def test_a_selection_that_has_no_cluster_is_blind_until_one_appears(names):
    session, sent = session_of(Shop()), []
    session.feed.label = "east"
    session.reset()
    session.store.apply(SourceChanged(None, Source("management", SourceState.LIVE)))
    async with Notifier(MultiSession([session]), names, len, print, sent.append).listening():
        assert await session.until(lambda: sent, 5)
        become(session, Shop())
        assert await session.until(lambda: sent[1:], 30)
    assert [each["event"] for each in sent] == ["blind", "recovered"]
    assert "No cluster found in east. Check --context" in sent[0]["text"]


async def test_a_stall_that_wait_has_seen_ends_when_its_cluster_is_deleted():
    session, sent = session_of(rolling(30)), []
    notifier = Notifier(MultiSession([session]), [], len, print, sent.append)
    async with notifier.listening(follow=False):
        notifier.see(session, session.views[KEY])
        assert await session.until(lambda: sent, 30)
        emptied = Listing(Api.MANAGEMENT, CAPI, "Cluster")
        session.store.apply(ListStarted(emptied))
        session.store.apply(ListFinished(emptied))
        session.step()
    assert [(each["event"], "was deleted" in each["text"]) for each in sent][1:] == [("moving", True)]


@pytest.mark.parametrize(("minutes", "events"), [(1, ["timeout"]), (30, ["stalled"]), (None, [])])
async def test_wait_tells_that_it_gave_up_only_if_it_did(tmp_path, minutes, events):
    session = session_of(
        rolling(minutes) if minutes else Shop(), notify_command=appending_to(tmp_path / "got")
    )
    await wait(MultiSession([session]), ["shop"], WaitOptions(timeout=timedelta(seconds=0.1)))
    assert [event["event"] for event in delivered(tmp_path / "got")] == events
