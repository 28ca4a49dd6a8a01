"""How much saved input may hold. docs/saved-input.md states these."""

MIB = 1 << 20

# Of any one file, and of all that an archive holds, once unpacked.
FILE_BYTES = 2048 * MIB
ARCHIVE_BYTES = 32 * 1024 * MIB
# Of what has to be held in memory whole: a pipe, or a zip or a recording inside an archive.
HELD_BYTES = 256 * MIB
# Of the text of one object. An API server stores 1.5 MiB at most.
OBJECT_BYTES = 16 * MIB
# Past HELD_BYTES, how many times its own size a file may unpack to. Real logs stay under 50.
PACKING_RATIO = 250
COMPRESSION_LAYERS = 2
ARCHIVE_LAYERS = 5
RECORDING_LINE_BYTES = 16 * MIB
# Recordings that were appended to one file.
RECORDING_PARTS = 50
NESTING = 100
# Values that YAML aliases may add to one document.
ALIASED_VALUES = 1_000_000
# In folders and archives together, with their folders and links.
FILES = 200_000


class Unreadable(Exception):
    """Why a file, or a part of it, cannot be used. The text follows the file's name."""


class NotText(Unreadable):
    """A picture, say, which a folder may well hold beside what we read."""


class PastLimit(Unreadable):
    """Nothing more is read of the archive that this happened in."""


def too_large(limit: int, what: str) -> Unreadable:
    size = f"{limit // 1024 // MIB} GiB" if limit >= 1024 * MIB else f"{limit // MIB} MiB"
    return Unreadable(f"it is larger than {size}, the limit for {what}. Save a smaller part.")


def too_deep() -> Unreadable:
    return Unreadable(f"it is nested more than {NESTING} levels deep, which is the limit.")
