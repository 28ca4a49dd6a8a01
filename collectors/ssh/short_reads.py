"""A socket that keeps each turn of the event loop short while a log's backlog arrives.

All that one read brings is decrypted and scanned before a key gets its next turn. A smaller SSH window
or receive buffer would do the same, but would slow the transfer over a long link.
"""

import socket

# asyncio asks for four times as much.
MOST_BYTES = 64 * 1024


class ShortReadSocket(socket.socket):
    def recv(self, size: int, flags: int = 0, /) -> bytes:
        return super().recv(min(size, MOST_BYTES), flags)
