"""An SSH agent inside stallwatch, so that `ssh` can use a key that is only in our memory."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from functools import partial
from pathlib import Path

from asyncssh import SSHKeyPair
from asyncssh.agent import SSHAgentKeyPair
from asyncssh.packet import Byte, SSHPacket, String, UInt32

# The messages of the agent protocol that we take, and their answers.
_LIST, _KEYS, _SIGN, _SIGNATURE, _FAILURE = 11, 12, 13, 14, 5
_RSA_ALGORITHMS = {2: b"rsa-sha2-256", 4: b"rsa-sha2-512"}
_LONGEST_MESSAGE = 256 * 1024


@contextlib.asynccontextmanager
async def serve_agent(path: Path, keys: Sequence[SSHKeyPair]) -> AsyncIterator[None]:
    """It lists these keys and signs with them, and gives none out. The socket's folder must be private."""
    server = await asyncio.start_unix_server(partial(_converse, keys), path)
    try:
        yield
    finally:
        server.close()


async def _converse(
    keys: Sequence[SSHKeyPair], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, ValueError):
        while (length := int.from_bytes(await reader.readexactly(4))) <= _LONGEST_MESSAGE:
            writer.write(String(await _answer(keys, SSHPacket(await reader.readexactly(length)))))
            await writer.drain()


async def _answer(keys: Sequence[SSHKeyPair], request: SSHPacket) -> bytes:
    kind = request.get_byte()
    if kind == _LIST:
        listed = b"".join(String(key.public_data) + String("stallwatch") for key in keys)
        return Byte(_KEYS) + UInt32(len(keys)) + listed
    if kind == _SIGN:
        public, data, flags = request.get_string(), request.get_string(), request.get_uint32()
        for key in (key for key in keys if key.public_data == public):
            if flags in _RSA_ALGORITHMS:
                key.set_sig_algorithm(_RSA_ALGORITHMS[flags])
            signature = await key.sign_async(data) if isinstance(key, SSHAgentKeyPair) else key.sign(data)
            return Byte(_SIGNATURE) + String(signature)
    return Byte(_FAILURE)
