"""The ways in which a request fails. Each text gives the cause and, where there is one, the next step."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from collectors.errors import Unavailable, tried
from diagnosis.text.sanitize import one_line

T = TypeVar("T")
Item = TypeVar("Item")


class Unreachable(Unavailable):
    """No API server replied over verified TLS."""

    def __init__(self, message: str, *, tls: bool = False, certificate_expired: bool = False) -> None:
        super().__init__(message)
        self.tls = tls
        self.certificate_expired = certificate_expired


class NoLogin(Unavailable):
    """We have no credentials that the server accepts."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Rejected(NoLogin):
    """The server answered 401."""


class WrongCluster(NoLogin):
    """The connection is not proven to lead to the Cluster that it is meant for."""


class ApiError(Unavailable):
    """The server replied with an error status."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        super().__init__(f"HTTP {status}: {message}" if message else f"HTTP {status}")
        self.status = status
        self.message = message
        self.retry_after = retry_after


class NotAllowed(Unavailable):
    """The request is not on the list of reading requests, and was not sent."""


class NotAsked(Unavailable):
    """No request was made, since the API is out of reach. A probe is due again once it is back."""


def explained(error: Exception) -> Unavailable:
    """For a collector that must outlive any failure, a bug of our own included."""
    if isinstance(error, Unavailable):
        return error
    if isinstance(error, TimeoutError):
        return Unavailable("The server did not answer in time.")
    logging.getLogger(__name__).error("a collector failed", exc_info=error)
    return Unavailable(f"An error in stallwatch: {one_line(repr(error), 200)}.")


async def tried_each(request: Callable[[Item], Awaitable[T]], items: Iterable[Item]) -> list[T | Unavailable]:
    """Side by side. Any that answers will do: it raises only if all fail."""
    replies = await asyncio.gather(*(tried(request, item) for item in items))
    errors = [reply for reply in replies if isinstance(reply, Unavailable)]
    if errors and len(errors) == len(replies):
        raise errors[0]
    return replies
