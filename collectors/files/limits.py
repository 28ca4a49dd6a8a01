"""How much saved input may hold. docs/saved-input.md states these."""

MIB = 1 << 20

# Of any file, once unpacked.
FILE_BYTES = 1024 * MIB
# Of what has to be held in memory whole: a dump, or whatever comes through a pipe.
DUMP_BYTES = 256 * MIB
# Past DUMP_BYTES, how many times its own size a gzip file may unpack to. Real logs stay under 50.
GZIP_RATIO = 250
GZIP_LAYERS = 2
RECORDING_LINE_BYTES = 16 * MIB
# Recordings that were appended to one file.
RECORDING_PARTS = 50
NESTING = 100
# Values that YAML aliases may add to one document.
ALIASED_VALUES = 1_000_000
FILES = 10_000


class Unreadable(Exception):
    """Why a file, or a part of it, cannot be used. The text follows the file's name."""


class NotText(Unreadable):
    """A picture or an archive, say, which a folder may well hold beside what we read."""


def too_large(limit: int, what: str) -> Unreadable:
    return Unreadable(f"it is larger than {limit // MIB} MiB, the limit for {what}. Save a smaller part.")


def too_deep() -> Unreadable:
    return Unreadable(f"it is nested more than {NESTING} levels deep, which is the limit.")
