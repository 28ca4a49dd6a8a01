import logging

import pytest


@pytest.fixture(autouse=True)
def nothing_failed_quietly(caplog):
    """The dashboard survives a screen that cannot be drawn. A test must not."""
    yield
    ours = (record for record in caplog.get_records("call") if record.name.startswith(("app.", "widgets.")))
    assert [record.exc_text or record.message for record in ours if record.levelno >= logging.ERROR] == []
