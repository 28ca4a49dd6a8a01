"""Explains refused logins, and remembers them: one that is repeated can lock the account."""

from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from asyncssh import SSHKey

from collectors.ssh.credentials import SshCredentials
from collectors.ssh.login import Trust
from collectors.ssh.ssh_config import Host
from collectors.ssh.target import Denied, SshTarget
from diagnosis.text.format import listed


@dataclass(frozen=True)
class _Refusal:
    detail: str
    at: float
    marks: set[bytes]
    with_password: bool


class Refusals:
    """By Machine UID or jump host."""

    def __init__(self) -> None:
        self._known: dict[str, _Refusal] = {}

    def note(self, place: str, credentials: SshCredentials, error: Denied) -> Denied:
        before = self._known[place].marks if place in self._known else set()
        with_password = credentials.password is not None
        self._known[place] = _Refusal(str(error), monotonic(), before | credentials.marks, with_password)
        return error

    def check(self, place: str, credentials: SshCredentials) -> None:
        """Raises the earlier refusal again, unless there is something new to offer."""
        refusal = self._known.get(place)
        if refusal and credentials.marks <= refusal.marks:
            raise Denied(refusal.detail)

    def forgive(self, place: str, after: float) -> bool:
        """Allows one more try with the same keys, if the last was that long ago. Never with a password."""
        refusal = self._known.get(place)
        if refusal is None or refusal.with_password or monotonic() - refusal.at < after:
            return False
        self.forget(place)
        return True

    def forget(self, place: str) -> None:
        self._known.pop(place, None)


def rejected(place: str, users: list[str], credentials: SshCredentials, target: SshTarget | None) -> Denied:
    if target is None:
        advice = "Give its user in -J, and its key in the agent or ~/.ssh/config."
    elif target.on_supervisor and credentials.password is None:
        advice = "Give --ssh-key or --ssh-user, or ask for the password Secret with --ssh-password-secret."
    else:
        advice = "Give --ssh-key or --ssh-user, or add the key to your agent."
    if credentials.marks:
        what = f"SSH login refused for {listed(users)} at {place}, with {listed(credentials.origins)}."
        advice += " Not retried, as that can lock the account."
    else:
        what = f"No SSH key for {listed(users)} at {place}."
    return Denied(" ".join((what, *credentials.problems, advice)))


def expired_password(user: str, place: str) -> Denied:
    return Denied(
        f"The password of {user} at {place} has expired, which blocks logins with a key too. "
        "Log in once with ssh to change it, or have it reset with chage."
    )


def changed_key(target: SshTarget, shown: SSHKey | None, pins: Path) -> Denied:
    return Denied(
        f"The host key of {target.address} has changed{_fingerprint(shown)}, so stallwatch did not log in. "
        f"Another VM may have {target.machine}'s address, or someone is intercepting the connection. "
        f"If you trust the new key, remove the entry {target.uid} from {pins}."
    )


def unknown_jump_key(host: Host, trust: Trust, shown: SSHKey | None) -> Denied:
    if any(trust):
        return Denied(
            f"The host key of the jump host {host} has changed{_fingerprint(shown)}: it is not the one "
            "that known_hosts trusts, so stallwatch did not log in. Ask its owner before you update known_hosts."
        )
    return Denied(
        f"The host key of the jump host {host}{_fingerprint(shown)} is not in known_hosts. "
        f"Run `ssh -p {host.port} {host.name}` once, and check the key that it shows."
    )


def _fingerprint(key: SSHKey | None) -> str:
    return f" ({key.get_fingerprint()})" if key else ""
