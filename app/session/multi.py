"""Several management clusters at once. Each has its own Session, so none can hold up another."""

import contextlib
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator

from app.session.session import NoSuchCluster, Session
from collectors.errors import UserError
from diagnosis.model.meta import ClusterKey
from diagnosis.text.format import listed


class MultiSession:
    """A cluster is a Session and a ClusterKey. People write it `name`, `namespace/name` or with the context first."""

    def __init__(self, sessions: Iterable[Session]) -> None:
        # By context, in the order given.
        self.sessions = {session.feed.label: session for session in sessions}
        for session in self:
            session.one_of_several = self.several

    def __iter__(self) -> Iterator[Session]:
        return iter(self.sessions.values())

    @property
    def several(self) -> bool:
        return len(self.sessions) > 1

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator["MultiSession"]:
        async with contextlib.AsyncExitStack() as stack:
            for session in self:
                await stack.enter_async_context(session.running())
            yield self

    async def until(self, condition: Callable[[], object], timeout: float | None) -> bool:
        """As Session.until, with every session up to date."""
        first, *others = self

        def holds() -> object:
            for session in others:
                if session.failure:
                    raise session.failure
                session.step()
            return condition()

        return await first.until(holds, timeout)

    def resolve(self, name: str) -> tuple[Session, ClusterKey]:
        """Among the clusters that are listed so far. A name that fits two is never guessed."""
        found = [(session, key) for session in self for key in matching(session, [name])]
        if len(found) == 1:
            return found[0]
        if found:
            names = listed((session.name_of(key) for session, key in found), 8)
            hint = (
                "Write the name in full, or choose one --context." if self.several else "Add the namespace."
            )
            raise UserError(f"Several clusters are named {name}: {names}. {hint}")
        known = {session.name_of(key): key for session in self for key in matching(session)}
        raise NoSuchCluster(name, known, listed(self.sessions, 8))

    def locate(self, name: str, silent: Iterable[Session]) -> tuple[Session, ClusterKey] | None:
        """As `resolve`, but a name is wrong only if none of the contexts that have not answered could have it."""
        try:
            return self.resolve(name)
        except NoSuchCluster:
            if may_have(silent, name):
                return None
            raise


def names_in(context: str | None, names: Collection[str]) -> list[str]:
    """The names that can mean a cluster of this context, without the context. Its own name may hold a slash."""
    parts = (name.rsplit("/", 2) for name in names)
    return ["/".join(part[-2:]) for part in parts if len(part) < 3 or context in (None, part[0])]


def may_have(sessions: Iterable[Session], name: str) -> bool:
    return any(names_in(session.context, [name]) for session in sessions)


def is_chosen(session: Session, key: ClusterKey, names: Collection[str]) -> bool:
    """With no names, every cluster is."""
    return not names or key.name in names or str(key) in names or f"{session.context}/{key}" in names


def matching(session: Session, names: Collection[str] = ()) -> list[ClusterKey]:
    return sorted(key for key in session.store.clusters() if is_chosen(session, key, names))
