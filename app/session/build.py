"""Puts a session together from the settings: live, from saved input, or as a replay."""

import atexit
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.config.settings import Settings
from app.session.multi import MultiSession, names_in
from app.session.session import Mode, Session
from collectors.errors import UserError
from collectors.feed import Feed
from collectors.site_patterns.load import load_site
from collectors.store.clock import Clock, SetClock
from collectors.store.store import Store
from collectors.store.updates import SourceChanged
from diagnosis.engine import Rules
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import Source, SourceState
from diagnosis.patterns import built_in
from diagnosis.text.format import listed
from diagnosis.view import View

if TYPE_CHECKING:
    from collectors.recording.replay import ReplayFeed
    from collectors.saved.load import SavedInput

RECORDING = "recording"


def rules(settings: Settings) -> Rules:
    site = load_site(settings.pattern_folders)
    return Rules((*built_in(), *site.patterns), settings.grace, site.entries)


def live_sessions(
    settings: Settings, mode: Mode = Mode.LIVE, *, only: Collection[str] = (), first: str | None = None
) -> MultiSession:
    """One for each context. Of several, one that cannot be set up is shown as unreachable.

    Each records while it runs, if its settings name a file. `only` keeps them off all other clusters.
    """
    sessions, failures = [], []
    for each in settings.each:
        try:
            sessions.append(_connected(each, mode, only, first))
        except UserError as error:
            feed = Feed()
            feed.label = each.access.context or ""
            sessions.append(Session(Store(Clock(), ()), feed, Rules(()), each, mode))
            sessions[-1].give_up(error)
            failures.append(error)
    if len(failures) == len(sessions):
        raise failures[0]
    for session in sessions:
        if session.settings.record and not session.given_up:
            record(session, session.settings.record)
    return MultiSession(sessions)


def live_session(settings: Settings, mode: Mode = Mode.LIVE, *, only: Collection[str] = ()) -> Session:
    """For the settings of one context."""
    (session,) = live_sessions(settings, mode, only=only)
    return session


def _connected(settings: Settings, mode: Mode, only: Collection[str], first: str | None) -> Session:
    from collectors.live.feed import LiveFeed
    from collectors.ssh.prompt import ask_for_passphrase

    ask_for_passphrase(settings.access.ssh)
    chosen = rules(settings)
    store = Store(Clock(), chosen.phrases)
    context = settings.access.context
    # No cluster has an empty name, so a context that holds none of those named connects to none.
    local = (names_in(context, only) or [""]) if only else []
    first = next(iter(names_in(context, [first])), None) if first else None
    feed = LiveFeed(store, settings.access, only=local, first=first, read_only=settings.read_only)
    return Session(store, feed, chosen, settings, mode)


def record(session: Session, path: Path) -> None:
    from collectors.recording.recorder import Recorder

    def stopped(reason: str) -> None:
        session.store.apply(SourceChanged(None, Source(RECORDING, SourceState.STALE, session.now(), reason)))
        atexit.register(click.echo, f"stallwatch: {reason}", err=True)

    session.recorder = Recorder(path, session.store, session.context)
    session.recorder.on_failure = stopped


class SavedSession(Session):
    feed: "SavedInput"


def saved_sessions(
    settings: Settings, paths: Sequence[Path], at: datetime | None = None, cluster: str | None = None
) -> list[SavedSession]:
    """One for each context. Their views are ready. A feed says what they rest on, and what was left out."""
    from app.session.saved import reading_progress
    from collectors.saved.load import load_each

    chosen = rules(settings)
    with reading_progress() as progress:
        inputs = load_each(paths, chosen.phrases, at, cluster, progress)
    return [_played(saved, chosen, settings, at) for saved in inputs]


def _played(saved: "SavedInput", chosen: Rules, settings: Settings, at: datetime | None) -> SavedSession:
    from app.session.saved import note_departures, note_gaps
    from collectors.recording.playback import Playback
    from collectors.saved.pastes import save_management

    clock = SetClock(saved.start)
    session = SavedSession(Store(clock, chosen.phrases), saved, chosen, settings, Mode.SAVED)
    if len(contexts := {recording.context for recording in saved.recordings}) == 1:
        session.context = contexts.pop()
    playback = Playback(saved.entries(), session.store, clock, session)
    # Of several recordings, each is judged as of its own last line.
    early: dict[ClusterKey, View] = {}
    for recording in sorted(saved.recordings, key=lambda recording: recording.end):
        early = {key: view for key, view in early.items() if key not in recording.clusters}
        if at is None and recording.end < saved.as_of:
            playback.advance(recording.end)
            session.step(everything=True)
            early |= {key: view for key, view in session.views.items() if key in recording.clusters}
    playback.advance(saved.as_of)
    session.step(everything=True)
    session.views.update(early)
    if not session.views and not any(recording.has_header for recording in saved.recordings):
        problems = "".join(f"\n  {warning}" for warning in saved.warnings)
        add = f"Add the Cluster and its Machines: `{save_management()}`."
        raise UserError(f"No cluster found in {saved.label}. {add}{problems}")
    note_gaps(saved, session.views.values(), chosen)
    if at is None:
        note_departures(saved, session.views)
    return session


class ReplaySession(Session):
    feed: "ReplayFeed"


def replay_session(settings: Settings, paths: Sequence[Path]) -> ReplaySession:
    from collectors.recording.replay import ReplayFeed
    from collectors.saved.load import load_each

    chosen = rules(settings)
    saved, *others = load_each(paths, chosen.phrases)
    if others:
        contexts = listed(each.label for each in (saved, *others))
        raise UserError(
            f"A replay plays one context, and these recordings are of {contexts}. Pass those of one."
        )
    if not saved.recordings:
        raise UserError(f"There is no recording in {saved.label}. For dumps and logs, use `check --from`.")
    clock = SetClock(saved.start)
    store = Store(clock, chosen.phrases)
    feed = ReplayFeed(store, clock, saved.entries, saved.start, saved.end, saved.label)
    feed.message = " ".join(saved.warnings)
    session = ReplaySession(store, feed, chosen, settings, Mode.REPLAY)
    feed.attach(session)
    return session
