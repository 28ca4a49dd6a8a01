"""Flags and the configuration file, as they reach a command."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from app.cli.commands import check, watch
from app.config.contexts import recording_paths
from app.config.file import default_path
from app.config.parse import parse_time
from tests.support.command_line import stallwatch

SAMPLE = Path(__file__).with_name("config-v1.toml")


@pytest.fixture
def heard(monkeypatch):
    """Runs a command line, and gives the command, cluster and settings that it came to."""
    calls = []
    for module in (check, watch):
        name = module.__name__.rpartition(".")[2]
        monkeypatch.setattr(
            module, "run", lambda s, cluster, name=name, **_: calls.append((name, cluster, s))
        )

    def run(*args):
        result = stallwatch(*args)
        assert (result.status, result.err) == (0, "")
        return calls.pop()

    return run


@pytest.fixture
def kubeconfig(tmp_path, monkeypatch):
    path = tmp_path / "kubeconfig"
    contexts = [{"name": name, "context": {}} for name in ("prod", "test")]
    path.write_text(json.dumps({"current-context": "prod", "contexts": contexts}))
    monkeypatch.setenv("KUBECONFIG", str(path))
    return path


def configure(content):
    default_path().parent.mkdir(parents=True)
    default_path().write_bytes(content if isinstance(content, bytes) else content.encode())


FLAGS = [
    *("--kubeconfig", "a:b", "--context=prod", "-n", "check", "-l", "env=prod", "--workload-context", "w"),
    *("--node", "10.0.0.1", "--node", "10.0.0.2", "--read-only", "--no-ssh", "--ssh-user", "capv"),
    *(
        "--ssh-key=~/key",
        "--ssh-port",
        "2222",
        "--ssh-password-secret",
        "-Jops@bastion",
        "--patterns",
        "site",
    ),
    *("--grace", "0", "--ascii", "--theme", "light"),
]


def test_every_flag_reaches_the_settings(heard, private_home):
    *_, settings = heard("check", *FLAGS)
    access, ssh = settings.access, settings.access.ssh
    assert (access.kubeconfig, access.context, access.namespace) == ("a:b", "prod", "check")
    assert (access.selector, access.workload_context) == ("env=prod", "w")
    assert access.nodes == ("10.0.0.1", "10.0.0.2")
    assert (ssh.enabled, ssh.user, ssh.key, ssh.port) == (False, "capv", private_home / "key", 2222)
    assert (ssh.jump, ssh.use_password, settings.read_only) == ("ops@bastion", True, True)
    assert (settings.pattern_folders, settings.grace) == ((Path("site"),), timedelta())
    assert (settings.ascii, settings.theme) == (True, "light")


def test_flags_go_before_or_after_the_command(heard):
    expected = heard("check", "shop", *FLAGS)
    assert heard(*FLAGS, "-o", "json", "check", "shop") == expected
    assert heard(*FLAGS[:9], "check", *FLAGS[9:], "shop") == expected
    assert heard("-An", "team-a", "check")[:2] == ("check", None)
    assert heard(*FLAGS, "shop") == heard("shop", *FLAGS) == ("watch", *expected[1:])


@pytest.mark.parametrize(
    ("args", "cluster"),
    [
        ([], None),
        (["-A"], None),
        (["team-a/shop"], "team-a/shop"),
        (["watch", "check"], "check"),
        (["--", "fix"], "fix"),
    ],
)
def test_the_dashboard_is_the_default(heard, args, cluster):
    assert heard(*args)[:2] == ("watch", cluster)


def test_the_first_version_of_the_configuration_stays_readable(heard, kubeconfig, private_home):
    *_, settings = heard("--config", SAMPLE)
    assert (settings.theme, settings.grace, settings.read_only) == ("light", timedelta(minutes=5), True)
    assert settings.pattern_folders == (SAMPLE.with_name("site"),)
    assert settings.notify_command == ("logger", "-t", "stall watch")
    assert settings.keys == {"fix": "F", "quit": "q,ctrl+x"}
    assert (settings.access.ssh.user, settings.access.ssh.key) == ("capv", private_home / ".ssh/nodes")


def test_a_flag_beats_the_context_which_beats_the_top(heard, kubeconfig):
    configure('ssh-user = "top"\n[contexts.prod]\nssh-user = "prod"\nnamespace = "team-a"\n')
    users = [heard(*args)[2].access.ssh.user for args in ([], ["--context", "test"], ["--ssh-user", "flag"])]
    assert users == ["prod", "top", "flag"]
    assert [heard(*args)[2].access.namespace for args in ([], ["-A"], ["-n", "b"])] == ["team-a", None, "b"]


def test_a_configured_context_chooses_its_table(heard, kubeconfig):
    configure('context = "test"\n[contexts.test]\nread_only = true\n')
    assert heard()[2].read_only


def test_saved_input_needs_no_kubeconfig_for_its_settings(heard):
    configure(SAMPLE.read_text())
    assert heard("check", "--from", "x")[2].access.namespace is None


def test_a_piped_kubeconfig_is_not_used_up_to_find_the_context(tmp_path):
    configure(SAMPLE.read_text())
    os.mkfifo(tmp_path / "pipe")
    result = stallwatch("check", "--kubeconfig", tmp_path / "pipe")
    assert (result.status, "Add --context" in result.err) == (2, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_configuration_saved_on_windows(heard, encoding):
    configure("read-only = true\r\n".encode(encoding))
    assert heard()[2].read_only


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("readonly = true", "readonly: unknown key. Did you mean read-only?"),
        ('read-only = "false"', "read-only: expected true or false"),
        ("[contexts.prod]\nssh-port = 70000", 'contexts."prod".ssh-port: expected a port'),
        ("[contexts.10.0.0.1]\nread-only = true", "with dots in quotes"),
        ('[contexts.prod]\ncontext = "x"', "move it to the top"),
        ("contexts = 1", "one table per context"),
        ('grace = "soon"', "grace: 'soon' is not a duration"),
        ('theme = "pink"', "theme: 'pink' is not one of 'dark', 'light'"),
        ('notify-command = "a \'b"', "notify-command: No closing quotation"),
        ('notify-command = "jq .text | mail ops"', "notify-command: no shell runs it, so | would"),
        ("[keys]\nfix = 1", "keys: expected a string"),
        ("version = 2\nnew = 1", "has version 2, and this stallwatch reads 1"),
        ("\ntheme = dark", "line 2"),
        (b"\xff\xff", "not valid TOML"),
    ],
)
def test_a_bad_configuration_is_refused_by_name_and_key(content, reason):
    configure(content)
    result = stallwatch("check")
    assert result.status == 2
    assert str(default_path()) in result.err
    assert reason in result.err


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--notify-command", "echo stalled | mail ops"], "sh -c"),
        (["--notify-command", "echo stalled >>alerts"], "sh -c"),
        (["--notify-command", "logger stalled && page-me"], "sh -c"),
        (["--notify-command", " "], "Is a shell variable not set?"),
        (["--kubeconfig", "a", "--kubeconfig", "b"], "more than once (a, b)"),
    ],
)
def test_a_flag_that_would_silently_do_something_else_is_refused(flags, reason):
    result = stallwatch("check", *flags)
    assert (result.status, reason in result.err) == (2, True), result.err


def test_a_notify_command_keeps_quoted_operators_and_finds_the_home_folder(heard, kubeconfig, private_home):
    *_, settings = heard("--notify-command", r"~/page 'a | b' '>' \; https://chat.example/?a=1&b=2")
    words = ("a | b", ">", ";", "https://chat.example/?a=1&b=2")
    assert settings.notify_command == (str(private_home / "page"), *words)


def test_a_named_configuration_must_exist(tmp_path):
    result = stallwatch("check", "--config", tmp_path / "absent.toml")
    assert (result.status, "absent.toml: No such file" in result.err) == (2, True)


@pytest.mark.parametrize(
    "text",
    ["2026-01-10T11:00:00Z", "2026-01-10 11:00", "2026-01-10T12:00:00+01:00", "2026-01-10 11:00:00 UTC"],
)
def test_times(text):
    assert parse_time(text) == datetime(2026, 1, 10, 11, tzinfo=UTC)


@pytest.mark.parametrize(
    "role", [["--workload-context", "test"], ["--context", "test"], ["--contexts", "te*"]]
)
def test_a_read_only_context_is_read_only_in_every_role(heard, kubeconfig, role):
    configure("[contexts.test]\nread-only = true\n")
    assert (heard("check", *role)[2].read_only, heard("check")[2].read_only) == (True, False)


def test_a_workload_context_from_the_file_brings_its_read_only(heard, kubeconfig):
    configure(
        '[contexts.prod]\nworkload-context = "test"\nread-only = false\n[contexts.test]\nread-only = true\n'
    )
    assert heard("check")[2].read_only


def test_each_of_several_contexts_has_its_own_settings_and_recording(heard, kubeconfig):
    configure('context = "prod"\n[contexts.prod]\nread-only = true\njump = "bastion"\n')
    *_, settings = heard("check", "--contexts", " test , *,", "--record", "out/night.jsonl.gz")
    assert [(s.access.context, s.read_only, s.access.ssh.jump, str(s.record)) for s in settings.each] == [
        ("test", False, None, "out/night.test.jsonl.gz"),
        ("prod", True, "bastion", "out/night.prod.jsonl.gz"),
    ]


def test_contexts_whose_names_make_the_same_file_name_get_different_recordings():
    assert len(set(recording_paths(Path("night"), ["arn:a/b", "arn:a:b", "ARN_a_b"]))) == 3


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--contexts", "prod,tset"], "Did you mean test?"),
        (["--contexts", "prod,site-*"], "matches site-*. It has prod and test"),
        (["--contexts", ","], "--contexts is empty"),
        (["--contexts", "*", "--context", "prod"], "not both"),
        (["--contexts", "*", "--workload-context", "test"], "belongs to one management cluster"),
        (["--contexts", "*", "--node", "192.0.2.1"], "belongs to one management cluster"),
    ],
)
def test_contexts_that_cannot_be_meant(kubeconfig, flags, reason):
    result = stallwatch("check", *flags)
    assert (result.status, reason in result.err) == (2, True), result.err
