"""Whether a context was searched whole for the clusters that a command is about, and if not, why."""

from collections.abc import Sequence

from app.session.multi import MultiSession, may_have, names_in
from app.session.session import Session
from diagnosis.model.sources import SourceState


def is_listed(session: Session) -> bool:
    """Whether its list of clusters is whole."""
    return session.management.live and not session.feed.busy(None)


class RollCall:
    """The contexts that could have a chosen cluster, until each has listed its clusters."""

    def __init__(self, sessions: MultiSession, names: Sequence[str]) -> None:
        self._sessions, self._in_doubt = sessions, names
        self.silent = [s for s in sessions if not names or names_in(s.context, names)] or list(sessions)

    def update(self) -> list[Session]:
        """Those that have just answered. Raises UserError for a name that is now known to be wrong or ambiguous."""
        if answering := list(filter(is_listed, self.silent)):
            self.silent = [session for session in self.silent if session not in answering]
            for name in self._in_doubt:
                self._sessions.locate(name, self.silent)
            self._in_doubt = [name for name in self._in_doubt if may_have(self.silent, name)]
        return answering


def why_unlisted(session: Session) -> str:
    """As in "site-a denied access"."""
    if session.management.state is SourceState.DENIED:
        return f"{session.feed.label} denied access"
    return f"{session.feed.label} {'cannot be used' if session.given_up else 'did not respond'}"


def not_searched(session: Session, name: str, in_full: str) -> str:
    """Of a cluster that another context has."""
    return (
        f"{why_unlisted(session)}, and may also have a cluster named {name}. "
        f"Write the name in full: {in_full}"
    )


def other_namespaces_unseen(session: Session) -> str:
    """Empty unless the search fell back to one namespace that the user did not choose."""
    if not (namespace := session.feed.fallback_namespace()):
        return ""
    return (
        f"Only the namespace {namespace} of {session.feed.label} was searched: listing all namespaces is "
        f"forbidden. If no other namespace matters, add -n {namespace}."
    )


def no_cluster_in(session: Session) -> str:
    return f"No cluster found in {session.feed.label}. Check --context, --contexts, -n and -l."
