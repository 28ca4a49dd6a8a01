"""Takes one step: the audit line, the request, and a look at the object if the reply is lost."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import monotonic

from app.fixes.audit import WriteResult
from app.fixes.cluster_access import ClusterAccess
from app.fixes.progress import Halt, Journal
from app.fixes.writer import ReplyLost, Writer, explain
from collectors.errors import Unavailable
from collectors.kube.errors import ApiError
from diagnosis.fixes import commands
from diagnosis.fixes.actions import RemoveLearner, Write, is_made, is_untouched, uid_of
from diagnosis.fixes.changes import Json
from diagnosis.fixes.commands import Intent
from diagnosis.fixes.plan import Refusal
from diagnosis.fixes.preview import FixStatus, Preview
from diagnosis.fixes.remove_learner import refuse_unless_removable
from diagnosis.model.probes import Etcd, EtcdMember

# Whether a step was applied. None when that cannot be told.
Look = Callable[[], Awaitable[bool | None]]


@dataclass(frozen=True, kw_only=True)
class Pace:
    """In seconds."""

    poll: float = 0.5
    # A write whose reply was lost may still be on its way, so we look for it this long.
    look_up: float = 10
    # How long a deleted mirror pod gets to bring a new container.
    after_delete: float = 3
    # A restarted kube-vip may have to wait out the old lease of 30 seconds.
    election: float = 40
    least_election: float = 5
    # How often we read whether a change still stands.
    reread: float = 3
    # A node ends our lock when it has not heard from us for this long, or when the connection breaks.
    lock_silence: float = 30
    # It then keeps others out a little longer, since a kube-vip that we stopped may not be back yet.
    lock_linger: float = 20


@dataclass(frozen=True)
class Applier:
    access: ClusterAccess
    writer: Writer
    journal: Journal
    preview: Preview
    pace: Pace

    async def write(self, write: Write) -> None:
        async def has_landed() -> bool | None:
            document = await self.access.read(write.target)
            if is_untouched(write, document):
                return False
            # A controller answers a nudge by overwriting it, which shows as well that it arrived.
            overwritten = not write.lasting and uid_of(document) == write.uid
            return True if overwritten or is_made(write, document) else None

        intent = commands.of_write(write, self.preview.routes[write.target.api])
        try:
            await self.send(write.description, intent, lambda: self.writer.write(write), has_landed)
        except Unavailable as error:
            if isinstance(error, ApiError) and error.status in (404, 409, 422):
                with contextlib.suppress(Unavailable):
                    if not is_untouched(write, await self.access.read(write.target)):
                        raise Refusal(
                            f"{write} changed just before the write. Preview the fix again."
                        ) from error
            raise Halt(FixStatus.FAILED, explain(error)) from error

    async def remove_learner(self, removal: RemoveLearner) -> None:
        async def members() -> tuple[EtcdMember, ...]:
            answer = await self.access.probe(removal.probe, removal.machine)
            if not (isinstance(answer.result, Etcd) and answer.result.healthy and answer.result.members):
                raise Unavailable(
                    f"etcd on {removal.machine} gives no member list now. {answer.error}".strip()
                )
            return answer.result.members

        async def has_left() -> bool:
            return all(each.id != removal.member.id for each in await members())

        # etcd has no precondition on a removal, and the recheck has waited for its slowest node.
        refuse_unless_removable(removal.member.id, await members())
        intent = commands.learner_removal(removal, self.preview.routes[removal.machine])
        what = f"remove the etcd learner {removal.member.id}"
        try:
            await self.send(what, intent, lambda: self.writer.remove_learner(removal), has_left)
        except Unavailable as error:
            raise Halt(FixStatus.FAILED, str(error)) from error

    async def send(
        self, what: str, intent: Intent, request: Callable[[], Awaitable[Json | None]], has_landed: Look
    ) -> None:
        """Any step, sent once. Raises Unavailable if it was not applied."""
        self.journal.intend(what, intent)
        try:
            reply = await request()
        except ReplyLost as lost:
            if not await self._look_up(lost, has_landed):
                raise Unavailable(f"{lost} The object is unchanged. Nothing was sent again.") from lost
        except Unavailable as error:
            self.journal.settle(WriteResult.NOT_APPLIED, explain(error))
            raise
        else:
            self.journal.settle(WriteResult.APPLIED, uid="" if intent.uid else uid_of(reply))

    async def _look_up(self, lost: ReplyLost, has_landed: Look) -> bool:
        """Settles a write whose reply was lost, or halts if nobody can say what came of it."""
        self.journal.tell(f"{lost} Checking whether the change was applied.")
        deadline, landed = monotonic() + self.pace.look_up, None
        while not landed and monotonic() < deadline:
            try:
                landed = await has_landed()
            except Unavailable:
                landed = None
            if not landed:
                await asyncio.sleep(self.pace.poll)
        if landed is None:
            detail = "No reply from the server. The change may have been applied: check the object."
            self.journal.settle(WriteResult.UNKNOWN, detail)
            raise Halt(
                FixStatus.UNKNOWN, f"{lost} Nothing was sent again. Check the object before you repeat it."
            )
        result = WriteResult.APPLIED if landed else WriteResult.NOT_APPLIED
        self.journal.settle(result, "No reply from the server, so the object was read to check.")
        return landed
