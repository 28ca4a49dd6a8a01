"""Installs the program as a user would, outside the checkout, and runs it there."""

import os
import shutil
import subprocess
import sys

import msgspec
import pytest
import yaml

from app.cli.commands import watch
from diagnosis.knowledge.built_in import components
from diagnosis.knowledge.schema import Component
from tests.support import saved_samples
from tests.support.command_line import spawn, stallwatch
from tests.support.paths import CHECKOUT
from tests.support.terminal import in_terminal

PACKAGES = ("app", "collectors", "diagnosis", "simulator", "widgets")
# Taken before each test gets a private home: uv's cache there has all that is to be installed.
ENVIRONMENT = dict(os.environ)


def uv(*args, **variables):
    program = shutil.which("uv", path=CHECKOUT / ".tools" / "bin") or shutil.which("uv")
    if program is None:
        pytest.skip("uv is absent; run `make install`")
    environment = ENVIRONMENT | {name: str(value) for name, value in variables.items()}
    # Offline it refuses even a local git URL, and a cache can have been cleaned.
    for offline in (["--offline"], []):
        done = subprocess.run([program, *offline, *args], env=environment, capture_output=True, text=True)
        if done.returncode == 0:
            return
    pytest.fail(done.stderr)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that what git would ignore is missed here too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in (*PACKAGES, "packaging"):
        shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for args in (["init"], ["add", "."], ["commit", "--message=all"]):
        subprocess.run([*git, *args], cwd=folder, check=True, capture_output=True)
    return folder


def files_of(folder):
    paths = (path for name in PACKAGES for path in (folder / name).rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in paths if "__pycache__" not in path.parts}


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_it_installs_and_runs_elsewhere(repository, tmp_path, source):
    wanted = f"git+{repository.as_uri()}"
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path, repository)
        (wanted,) = tmp_path.glob("*.whl")
    pinned = ["--constraints", CHECKOUT / "requirements.txt", "--python", sys.executable]
    uv("tool", "install", *pinned, wanted, UV_TOOL_DIR=tmp_path / "tools", UV_TOOL_BIN_DIR=tmp_path / "bin")
    program = tmp_path / "bin" / "stallwatch"
    (site,) = tmp_path.glob("tools/stallwatch/lib/*/site-packages")
    compiled = site / "diagnosis" / "knowledge" / "components.json"
    assert files_of(site) == files_of(repository) | {compiled.relative_to(site)}
    assert msgspec.json.decode(compiled.read_bytes(), type=tuple[Component, ...]) == components()

    dump = saved_samples.save(tmp_path / "dump.yaml", saved_samples.management())
    checked = spawn("check", "--from", dump, "-o", "json", program=program, cwd=tmp_path)
    assert (checked.status, checked.patterns) == (1, ["etcd-join-timeout"])
    plugin = spawn("--help", program=program.with_name("kubectl-stallwatch"), cwd=tmp_path)
    assert plugin.out.startswith("Usage: kubectl stallwatch ")
    with in_terminal(program, "demo", cwd=tmp_path) as terminal:
        terminal.shows("DEMO")
        terminal.shows("team-a/shop")
        terminal.press("q")
        assert terminal.status() == 0


@pytest.mark.parametrize("kubeconfig", ["", "/somewhere/config"])
def test_the_k9s_plugin_opens_the_selected_cluster(monkeypatch, kubeconfig):
    plugin = yaml.safe_load((CHECKOUT / "packaging" / "k9s-plugin.yaml").read_text())["plugins"]["stallwatch"]
    for name, value in {
        "KUBECONFIG": kubeconfig,
        "CONTEXT": "prod",
        "NAMESPACE": "team-a",
        "NAME": "shop",
    }.items():
        monkeypatch.setenv(name, value)
    opened = []
    monkeypatch.setattr(watch, "run", lambda settings, cluster: opened.append((settings.access, cluster)))
    assert stallwatch(*map(os.path.expandvars, plugin["args"])).status == 0
    ((access, name),) = opened
    assert (access.kubeconfig, access.context, name) == (kubeconfig, "prod", "team-a/shop")
