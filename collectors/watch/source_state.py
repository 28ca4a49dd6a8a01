"""Sums up a server's lists as one state, so that each forbidden or failing kind degrades alone."""

from collections.abc import Collection

from collectors.kube.connection import Connection
from collectors.watch.reflector import Reflector
from diagnosis.model.sources import SourceState
from diagnosis.text.format import listed

INSECURE = "TLS is not verified: the kubeconfig sets insecure-skip-tls-verify."


def judge(reflectors: Collection[Reflector], connection: Connection) -> tuple[SourceState, list[str]] | None:
    """The state and its details. None while it is too early to say."""
    essential = [reflector for reflector in reflectors if reflector.resource.essential]
    forbidden = [reflector for reflector in reflectors if reflector.failed and reflector.status == 403]
    broken = [reflector for reflector in reflectors if reflector.failed and reflector.status != 403]
    if any(reflector in broken for reflector in essential):
        state = SourceState.STALE
    elif any(reflector.loading for reflector in essential):
        return None
    elif all(reflector in forbidden for reflector in essential):
        state = SourceState.DENIED
    else:
        state = SourceState.LIVE
    details = [route_note(connection)]
    if broken:
        details.append(f"Cannot read {_names(broken)}: {str(broken[0].problem or 'no reply').rstrip('.')}.")
    if forbidden:
        advice = "Run `stallwatch doctor` to list the missing permissions."
        details.append(f"Listing {_names(forbidden)} is forbidden. {advice}")
    if polled := [reflector for reflector in reflectors if reflector.polled]:
        details.append(f"Watching {_names(polled)} is forbidden, so they are listed once a minute.")
    if connection.profile.server.insecure_skip_tls_verify:
        details.append(INSECURE)
    return state, list(filter(None, details))


def route_note(connection: Connection) -> str:
    if connection.node:
        return f"The endpoint does not respond. Connected to the node {connection} instead."
    return "Connected through the jump host." if connection.tunnel else ""


def _names(reflectors: list[Reflector]) -> str:
    return listed((reflector.resource.plural for reflector in reflectors), 12)
