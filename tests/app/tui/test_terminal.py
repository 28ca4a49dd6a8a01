"""The installed command in a real pseudo-terminal: however it ends, the terminal is left as it was."""

import base64
import contextlib
import fcntl
import os
import select
import shutil
import signal
import struct
import subprocess
import sys
import termios
from time import monotonic, sleep

import pyte
import pytest

from tests.support.paths import CHECKOUT

# The dashboard on staged objects. It notes that its session was closed, and exits as the commands do.
PROGRAM = """
import asyncio, contextlib, pathlib, sys
from app.tui.dashboard import run_dashboard
from collectors.errors import UserError
from tests.support.stage import Stage

stage = Stage()

@contextlib.asynccontextmanager
async def shell(cluster, machine):
    # In place of ssh. Meanwhile the cluster goes on changing.
    async def churn():
        for number in range(60):
            stage.add_pod(f"late-{number}", "CrashLoopBackOff")
            await asyncio.sleep(0.005)
    busy = asyncio.create_task(churn())
    yield ["sh", "-c", "read line; echo node heard $line; read status; exit $status"]
    await busy

stage.feed.shell = shell

@contextlib.asynccontextmanager
async def open_session():
    try:
        async with stage.session.running() as session:
            yield session
    finally:
        pathlib.Path(sys.argv[1]).touch()

try:
    sys.exit(run_dashboard(stage.settings, sys.argv[2] or None, open_session))
except UserError as error:
    sys.exit(str(error))
"""
LEAVE_SCREEN, SHOW_CURSOR, MOUSE_OFF = b"\x1b[?1049l", b"\x1b[?25h", b"\x1b[?1000l"


class Terminal:
    def __init__(self, command):
        self.near, self.far = os.openpty()
        fcntl.ioctl(self.far, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        self.modes = termios.tcgetattr(self.far)
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)
        self.output = b""
        environment = {
            name: value for name, value in os.environ.items() if name not in ("TMUX", "COLUMNS", "LINES")
        }
        self.process = subprocess.Popen(
            command,
            stdin=self.far,
            stdout=self.far,
            stderr=self.far,
            cwd=CHECKOUT,
            env=environment | {"TERM": "xterm-256color"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def until(self, condition):
        deadline = monotonic() + 60
        while True:
            done = condition()
            while select.select([self.near], [], [], 0.02)[0]:
                self.output += (data := os.read(self.near, 65536))
                self.stream.feed(data)
            if done:
                return
            assert monotonic() < deadline, "\n".join(self.screen.display)

    def sees(self, text):
        self.until(lambda: text in "\n".join(self.screen.display))

    def ends_restored(self):
        self.until(lambda: self.process.poll() is not None)
        tail = self.output[self.output.rindex(b"\x1b[?1049h") :]
        assert all(sequence in tail for sequence in (LEAVE_SCREEN, SHOW_CURSOR, MOUSE_OFF))
        assert termios.tcgetattr(self.far) == self.modes
        assert b"Traceback" not in self.output
        return self.process.returncode


@contextlib.contextmanager
def terminal(closed, cluster="", command=None):
    opened = Terminal(command or [sys.executable, "-c", PROGRAM, closed, cluster])
    try:
        yield opened
    finally:
        opened.process.kill()
        opened.process.wait()
        os.close(opened.near)
        os.close(opened.far)
    assert closed.exists(), "the session was closed"


def test_keys_typed_ahead_keep_their_order_and_quit_restores_the_terminal(tmp_path):
    with terminal(tmp_path / "closed") as tty:
        tty.sees("Machines")
        tty.until(lambda: b"\x1b]9;stallwatch: team-a/shop is stalled" in tty.output)
        os.write(tty.near, b"/2vln8\rc")
        tty.sees("Copied shop-cgf58-2vln8")
        assert b"\x1b]52;c;" + base64.b64encode(b"shop-cgf58-2vln8") in tty.output
        os.write(tty.near, b"\xff\x1b")
        tty.sees("control plane  0/3")
        os.write(tty.near, b"q")
        assert tty.ends_restored() == 0


def test_ctrl_z_suspends_and_fg_restores_the_screen_and_a_shell_gets_the_keys(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    with terminal(
        tmp_path / "closed", command=["bash", "--norc", "--noprofile", "+o", "history", "-i"]
    ) as tty:

        def leaves_the_screen_on(keys, text):
            tty.output = b""
            tty.screen.reset()
            os.write(tty.near, keys)
            tty.sees(text)
            assert all(sequence in tty.output for sequence in (LEAVE_SCREEN, SHOW_CURSOR, MOUSE_OFF))
            tty.screen.reset()

        os.write(
            tty.near, f"PYTHONPATH=. {sys.executable} {tmp_path}/program.py {tmp_path}/closed ''\n".encode()
        )
        tty.sees("Machines")
        leaves_the_screen_on(b"/qr6\x1a", "Stopped")
        os.write(tty.near, b"bg; wait %1; echo waited $?\n")
        tty.sees(f"waited {128 + signal.SIGTTOU}")
        os.write(tty.near, b"fg\n")
        tty.sees("filter /qr6")
        tty.sees("Findings")

        leaves_the_screen_on(b"\rS", "Shell on shop-cgf58-qr6xv")
        os.write(tty.near, b"q\n")
        tty.sees("node heard q")
        os.write(tty.near, b"\x03")
        tty.sees("Left the shell")
        tty.sees("60 unhealthy")
        leaves_the_screen_on(b"S", "Shell on")
        os.write(tty.near, b"a\n255\n")
        tty.sees("ssh ended with status 255. Press Enter")
        os.write(tty.near, b"\n")
        tty.sees("ssh to shop-cgf58-qr6xv failed")
        os.write(tty.near, b"q")
        tty.until((tmp_path / "closed").exists)


@pytest.mark.parametrize("number", [signal.SIGTERM, pytest.param(signal.SIGHUP, marks=pytest.mark.slow)])
def test_a_signal_restores_the_terminal(tmp_path, number):
    with terminal(tmp_path / "closed") as tty:
        tty.sees("Machines")
        tty.process.send_signal(number)
        assert tty.ends_restored() == 128 + number


def test_a_terminal_that_hangs_up_leaves_no_process_behind(tmp_path):
    with terminal(tmp_path / "closed") as tty:
        tty.sees("Machines")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), tty.near)
        assert tty.process.wait(60) == 128 + signal.SIGHUP


def test_an_error_is_printed_after_the_terminal_is_restored(tmp_path):
    with terminal(tmp_path / "closed", "shoq") as tty:
        assert tty.ends_restored() == 1
        assert b"Did you mean team-a/shop?" in tty.output.rpartition(LEAVE_SCREEN)[2]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_copy_reaches_a_tmux_with_its_default_settings(tmp_path):
    def tmux(*arguments):
        command = ["tmux", "-S", tmp_path / "s", "-f", os.devnull, *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=CHECKOUT).stdout

    def until(text, *arguments):
        deadline = monotonic() + 60
        while text not in tmux(*arguments):
            assert monotonic() < deadline, tmux("capture-pane", "-p")
            sleep(0.05)

    tmux("new-session", "-d", "-x", "80", "-y", "24", sys.executable, "-c", PROGRAM, tmp_path / "closed", "")
    try:
        until("Machines", "capture-pane", "-p")
        tmux("send-keys", "c")
        until("shop-cgf58-qr6xv", "show-buffer")
    finally:
        tmux("kill-server")


def test_the_first_frame_needs_no_slow_import():
    program = "import sys, app.tui.dashboard; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, cwd=CHECKOUT, check=True
    )
    slow = {
        "aiohttp",
        "asyncssh",
        "kubernetes",
        "yaml",
        "markdown_it",
        "pygments.lexers",
        "app.session.session",
    }
    assert slow.isdisjoint(loaded.stdout.split())


@pytest.mark.parametrize("locale", ["utf-8", "ascii"])
def test_rows_written_one_by_one_equal_a_whole_repaint(tmp_path, monkeypatch, locale):
    monkeypatch.setenv("PYTHONIOENCODING", locale)
    monkeypatch.delenv("NO_COLOR", raising=False)
    with terminal(tmp_path / "closed") as tty:

        def cells():
            return [[tty.screen.buffer[y][x] for x in range(80)] for y in range(24)]

        tty.sees("Machines")
        os.write(tty.near, b"jj\t/etcd\rjn")
        tty.sees("No match or evidence line")
        os.write(tty.near, b"k/coredns")
        tty.sees("filter /coredns")
        os.write(tty.near, b"\r")
        tty.sees("q quit")
        by_rows = cells()
        # Another theme has Textual paint every row.
        os.write(tty.near, b"T")
        tty.until(lambda: tty.screen.buffer[22][0].bg != by_rows[22][0].bg)
        os.write(tty.near, b"T")
        tty.until(lambda: cells() == by_rows)
        os.write(tty.near, b"q")
        assert tty.ends_restored() == 0
        assert b"coredns" not in tty.output[tty.output.rindex(LEAVE_SCREEN) :]
