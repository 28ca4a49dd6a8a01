"""The demo's SSH servers, made to keep a record, to be any user and to take a password."""

from simulator.ssh.node import NodeContainer
from simulator.ssh.server import USERS, Gate, NodeServers


def run_static_pod(node, name):
    node.containers.append(NodeContainer(name, f"{name}-{node.name}"))


class RecordingServers(NodeServers):
    def __init__(self):
        super().__init__()
        self.users = USERS
        self.password = None
        # Of each login: the node, the user, and whether it was let in.
        self.logins = []
        self.passwords_tried = []
        self.commands = []

    def gate(self, node, connections):
        return _RecordingGate(self, node, connections)

    async def session(self, node, process):
        self.commands.append(process.command)
        await super().session(node, process)


class _RecordingGate(Gate):
    def __init__(self, servers, node, connections):
        super().__init__(servers.key, connections)
        self._servers = servers
        self._node = node
        self._user = None

    def begin_auth(self, username):
        self._user = username
        return True

    def auth_completed(self):
        self._note_login(True)

    def connection_lost(self, exc):
        self._note_login(False)

    def validate_public_key(self, username, key):
        return username in self._servers.users and super().validate_public_key(username, key)

    def password_auth_supported(self):
        return self._servers.password is not None

    def validate_password(self, username, password):
        self._servers.passwords_tried.append(password)
        return username in self._servers.users and password == self._servers.password

    def _note_login(self, accepted):
        user, self._user = self._user, None
        if user is not None:
            self._servers.logins.append((self._node.name, user, accepted))
