"""The lab's own guards. They need no node, so `make test` runs them."""

import os
import subprocess

import pytest

from tests.lab.kubeadm import __main__ as lab
from tests.lab.kubeadm import host


@pytest.fixture(autouse=True)
def nothing_is_fetched(monkeypatch):
    monkeypatch.setattr(lab, "fetch", lambda: pytest.fail("It went on"))


def test_without_root_it_stops_and_says_so(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(SystemExit, match="It needs root"):
        lab.main([])


def test_where_namespaces_are_refused_it_stops_and_quotes_the_refusal(monkeypatch):
    refusal = subprocess.CompletedProcess([], 1, "", "unshare failed: Operation not permitted\n")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(host.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(host, "PROGRAMS", ())
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: refusal)
    with pytest.raises(
        SystemExit, match=r"refuses to make namespaces \(unshare failed: Operation not permitted\)"
    ):
        lab.main([])
