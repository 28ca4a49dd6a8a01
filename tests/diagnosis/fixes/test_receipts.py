"""Receipts stay on objects, so other releases read them."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from diagnosis.fixes.plan import Refusal
from diagnosis.fixes.receipts import REPLACED, Receipt, receipt_in
from tests.support.fix_stalls import LostWorker, annotate

SAMPLE = Path(__file__).with_name("receipt-v1.json").read_text()


def test_a_receipt_of_version_1_opens_whole():
    assert receipt_in({"metadata": {"annotations": {REPLACED: SAMPLE}}}, REPLACED) == Receipt(
        version=1,
        at=datetime(2026, 1, 10, 10, tzinfo=UTC),
        by="kim@night",
        machine="shop-md-0-new-a",
        cause="node-never-joined",
        generation=4,
    )


@pytest.mark.parametrize(
    "text", [SAMPLE[:40], SAMPLE.replace('"version":1', '"version":2')], ids=["cut", "newer"]
)
def test_a_receipt_that_cannot_be_read_is_not_taken_for_none(text):
    stall = LostWorker()
    annotate(stall.new_set, REPLACED, text)
    with pytest.raises(Refusal, match=f"remove the annotation {REPLACED}"):
        stall.plan("replace-machine")
