"""Judges each stage of a Machine's creation and deletion. `reports/stages.py` puts them together."""
