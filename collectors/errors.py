"""Failures that the user can act on."""

from collections.abc import Awaitable, Callable
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class UserError(Exception):
    """Wrong usage or unreadable input. Its text gives the cause and the next step. Exit status 2."""


class Unavailable(Exception):
    """A source did not answer, or refused. Its text gives the cause and the next step."""

    # The HTTP status of a refusal, and the least seconds before the next try.
    status = 0
    retry_after = 0.0


async def tried(request: Callable[[*Arguments], Awaitable[T]], *arguments: *Arguments) -> T | Unavailable:
    """It makes the coroutine itself, or one that is cancelled before its turn would leave a warning."""
    try:
        return await request(*arguments)
    except Unavailable as error:
        return error
