"""Each private part of Textual that we use. A new version that moves one fails here."""

import asyncio
import os
import sys

import pytest
from textual import events
from textual.drivers.headless_driver import HeadlessDriver
from textual.widgets import Label

from app.tui.textual_compat import HangUpSafeDriver, QuietApp, key_parser, rendered


def test_the_parser_reads_keys_and_a_paste():
    first, arrow, paste = key_parser().feed("a\x1b[A\x1b[200~yes\x1b[201~")
    assert (first.key, arrow.key) == ("a", "up")
    assert isinstance(paste, events.Paste) and paste.text == "yes"


async def test_a_screen_gives_its_rows_and_a_sequence_reaches_the_driver(monkeypatch):
    app, written = QuietApp(), []
    async with app.run_test(size=(10, 2)) as pilot:
        await app.mount(Label("hello"))
        await pilot.pause()
        assert [row.text.strip() for row in rendered(app.screen)] == ["hello", ""]
        monkeypatch.setattr(HeadlessDriver, "write", lambda _, text: written.append(text))
        app.write_to_terminal("\a")
    assert "\a" in written


async def test_a_crash_is_kept_and_no_local_variable_is_printed(capfd):
    def crash():
        private_key = "do-not" + "-print"
        raise ValueError(len(private_key))

    app = QuietApp()
    with pytest.raises(ValueError, match="12"):
        async with app.run_test():
            app.call_later(crash)
            while app.return_code is None:
                await asyncio.sleep(0)
    assert isinstance(app.failure, ValueError)
    assert "do-not-print" not in "".join(capfd.readouterr())


async def test_the_driver_survives_writing_to_a_closed_terminal(monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed, open(os.devnull) as nothing:
        monkeypatch.setattr(sys, "__stderr__", closed)
        monkeypatch.setattr(sys, "__stdin__", nothing)
        monkeypatch.setattr("signal.signal", lambda *_: None)
        output = HangUpSafeDriver(QuietApp())._file
        output.write("frame")
        output.flush()
        assert os.path.samestat(os.fstat(writer), os.stat(os.devnull))
