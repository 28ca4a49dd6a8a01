"""Loads a site's own patterns and entries from YAML files."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from collectors.errors import UserError
from diagnosis.framework.pattern import Pattern
from diagnosis.site_patterns.entries import SiteEntries

BUILT_IN = "built in"
SUFFIXES = (".yaml", ".yml")


class Site(NamedTuple):
    """What the files add to the built-in patterns and knowledge."""

    patterns: tuple[Pattern, ...]
    entries: SiteEntries


def load_site(folders: Iterable[Path]) -> Site:
    """A bad file raises UserError."""
    files = {path.resolve(): path for folder in folders for path in _files_of(folder)}
    if not files:
        return Site((), SiteEntries())
    # Imported here, so that yaml costs nothing to a run with no pattern files.
    from collectors.site_patterns.checks import checked
    from collectors.site_patterns.document import documents

    return Site(*checked([document for path in files.values() for document in documents(path)]))


def _files_of(given: Path) -> list[Path]:
    """Hidden files are left alone: they are an editor's locks, or the ._ twins that macOS writes."""
    try:
        if given.is_file():
            return [given]
        found = []
        for path in sorted(path for path in given.iterdir() if not path.name.startswith(".")):
            if path.is_dir():
                found += [] if path.is_symlink() else _files_of(path)
            elif path.suffix.lower() in SUFFIXES:
                found.append(path)
        return found
    except OSError as error:
        raise UserError(
            f"Cannot read the patterns folder {given}: {error.strerror}. Check --patterns."
        ) from None
