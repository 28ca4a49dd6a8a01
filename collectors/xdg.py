"""Where our files live. The XDG variables and their defaults hold on macOS too, as they do for git."""

from platformdirs.unix import Unix

# Asking for a folder does not create it.
FOLDERS = Unix("stallwatch")
