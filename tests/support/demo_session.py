"""A live session on a scenario, for any test that needs one.

async with running("paused", at_stall=True, fleet=False) as demo, watched(demo) as session:
    finding = session.views[demo.key].diagnosis.findings[0]

`watched` takes a scene of the lab (tests/lab/scene.py) just as well.
"""

import contextlib

from app.session.build import live_session

PATIENCE = 60


@contextlib.asynccontextmanager
async def watched(scene, *, settle=True):
    """With `settle`, it starts once every list, probe and log that the first diagnosis wants is in."""
    session = live_session(scene.settings)
    feed, key = session.feed, scene.key
    feed.attend([key])
    async with session.running():
        settled = await session.until(
            lambda: key in session.views and not (settle and (feed.busy(None) or feed.busy(key))), PATIENCE
        )
        assert settled, "the session never settled"
        yield session


def patterns(session, key):
    view = session.views.get(key)
    return [finding.pattern for finding in view.diagnosis.findings] if view else []


def verdict(view):
    """What must not depend on the API version."""
    diagnosis, progress = view.diagnosis, view.diagnosis.progress
    return {
        "state": diagnosis.state,
        "versions": (progress.from_version, progress.to_version),
        "counts": (progress.control_plane, progress.workers),
        "findings": [(f.pattern, f.confidence, f.blocking, f.subject, f.fixes) for f in diagnosis.findings],
        "errors": diagnosis.errors,
    }
