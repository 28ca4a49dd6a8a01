"""The quick way to import leaves the user's certificate settings as they were."""

import os

import pytest

from app.tui.startup import _import_live


@pytest.mark.parametrize("own", [None, "/etc/site/ca.pem"])
def test_the_certificate_file_is_put_back(monkeypatch, own):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    if own:
        monkeypatch.setenv("SSL_CERT_FILE", own)
    _import_live()
    assert os.environ.get("SSL_CERT_FILE") == own
