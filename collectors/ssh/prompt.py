"""Asks for the passphrase of --ssh-key before the dashboard takes the terminal, or never."""

import base64
import getpass
import os
import sys
from pathlib import Path

from collectors.options import SshOptions
from collectors.ssh.passphrase import passphrase_for, typed


def ask_for_passphrase(options: SshOptions) -> None:
    """Asks only if the key is encrypted, nothing else can open it, and there is a terminal."""
    if not options.enabled or options.key is None or not sys.stdin.isatty():
        return
    key = options.key.expanduser()
    if not passphrase_for(key) and _is_encrypted(key) and not _agent_holds(key):
        typed[key] = getpass.getpass(f"Passphrase for {key} (Enter to skip): ")


def _is_encrypted(key: Path) -> bool:
    try:
        text = key.read_text()
        if "BEGIN OPENSSH PRIVATE KEY" not in text:
            return "ENCRYPTED" in text
        # The format names its cipher right after its magic word.
        return b"none" not in base64.b64decode(text.split("-----")[2])[:24]
    except (OSError, ValueError, IndexError):
        return False


def _agent_holds(key: Path) -> bool:
    if not (agent := os.environ.get("SSH_AUTH_SOCK")):
        return False
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from collectors.ssh.library import load_asyncssh

    load_asyncssh()
    from collectors.ssh.credentials import agent_holds

    # The caller may or may not be inside an event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, agent_holds(agent, key)).result()
