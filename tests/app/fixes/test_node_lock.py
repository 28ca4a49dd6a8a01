"""The lock's script, in a real shell. test_restart.py takes it over SSH."""

import contextlib
import secrets
import shutil
import subprocess

import pytest

from app.fixes.apply import Pace
from app.fixes.node_lock import lock_command
from tests.lab.process import wait_for


@pytest.fixture
def run():
    uid = f"test-{secrets.token_hex(8)}"
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, f"/tmp/stallwatch-{uid}")

        def start(who, **pace):
            command = "exec " + lock_command(uid, who, Pace(**pace))
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            shell = stack.enter_context(subprocess.Popen(["sh", "-c", command], **pipes))
            stack.callback(shell.kill)
            return shell, shell.stdout.readline().strip()

        yield start


def test_a_name_stays_a_name_and_a_finished_run_frees_the_lock_at_once(run):
    who = "-n o'neil@$(id) `id`"
    first, answer = run(who, lock_linger=600)
    assert (answer, run("bo")[1]) == ("held", f"busy {who}")
    print("done", file=first.stdin, flush=True)
    assert (first.wait(60), run("bo")[1]) == (0, "held")


@pytest.mark.slow
def test_a_killed_run_keeps_others_out_for_a_while_and_no_longer(run):
    killed, _ = run("ann", lock_linger=4)
    killed.stdin.close()
    killed.stdout.close()
    assert run("bo")[1] == "busy ann"
    wait_for(lambda: run("bo")[1] == "held", "the lock to end")


def test_a_run_that_falls_silent_loses_the_lock_and_can_tell(run):
    frozen, _ = run("ann", lock_silence=0.1, lock_linger=0)
    wait_for(lambda: run("bo")[1] == "held", "the lock to end")
    assert frozen.stdout.readline() == ""
