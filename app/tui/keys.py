"""Every key of the dashboard, by the id that remaps it."""

from collections.abc import Mapping
from difflib import get_close_matches
from string import punctuation
from typing import NamedTuple

from textual.binding import Binding
from textual.keys import Keys

from collectors.errors import UserError
from widgets.base.pane import FAR


class Key(NamedTuple):
    default: str
    # A word for the footer, and a phrase for the help and the palette.
    label: str
    help: str
    # Where it is not the method that the id names.
    action: str = ""
    argument: object = None


# By task, as the help lists them.
KEY_GROUPS = {
    "Find the cause": {
        "open": Key("enter", "open", "Open what is selected"),
        "evidence": Key("e", "evidence", "Show the finding's evidence, advice and commands"),
        "trace": Key("b", "blocker", "Show what blocks the rollout, step by step"),
        "why": Key("w", "why", "Check why an etcd join timed out (read-only)"),
        "log": Key("l", "log", "Show the log of the selected pod or controller"),
        "describe": Key("d", "describe", "Describe the selected object"),
        "yaml": Key("y", "yaml", "Show the selected object as YAML"),
        "reveal": Key("X", "reveal", "In YAML, reveal or hide files, commands and user data"),
        "timeline": Key("t", "timeline", "Show the timeline of the rollout"),
        "sources": Key("i", "sources", "Show each data source and its errors"),
    },
    "Act": {
        "fix": Key("f", "fix", "Preview the fix for the selected finding"),
        "shell": Key("S", "shell", "Open a shell on the selected node"),
        "local-shell": Key(
            "exclamation_mark", "kubectl", "Open your own shell, with this cluster's kubeconfig"
        ),
        "preflight": Key("p", "preflight", "Check what would stall an upgrade started now"),
        "changes": Key("C", "changes", "List the changes left in place, with undo"),
        "audit": Key("a", "audit", "Show the audit log, with undo"),
        "copy": Key("c", "copy", "Copy what is selected to the clipboard"),
        "report": Key("r", "report", "Write an incident report to a new file"),
    },
    "Search": {
        "filter": Key("slash", "filter", "Filter a table, or search a text for a regular expression"),
        "next-match": Key("n", "next", "Go to the next match or evidence line", "jump", 1),
        "previous-match": Key("N", "previous", "Go to the previous match or evidence line", "jump", -1),
        "only-matches": Key("o", "only matches", "In a log, show only the lines that match, or all again"),
        "all-clusters": Key(
            "A", "all clusters", "In a controller's log, show all clusters, or only this one"
        ),
        "sort": Key("s", "sort", "Sort by the next column"),
    },
    "Move": {
        "up": Key("up,k", "up", "Move up", "move", -1),
        "down": Key("down,j", "down", "Move down", "move", 1),
        "page-up": Key("pageup", "page up", "Move a page up", "page", -1),
        "page-down": Key("pagedown", "page down", "Move a page down", "page", 1),
        "top": Key("home,g", "top", "Go to the top", "move", -FAR),
        "bottom": Key("end,G", "follow", "Go to the end; in a log, follow it again", "move", FAR),
        "back": Key("escape", "back", "Clear the filter, leave the zoom, or go back"),
        "next-pane": Key("tab,right", "pane", "Go to the next pane or part", "turn", 1),
        "previous-pane": Key(
            "shift+tab,left", "previous pane", "Go to the previous pane or part", "turn", -1
        ),
        "zoom": Key("z", "zoom", "Show this pane on the full screen"),
    },
    "Replay": {
        "pause": Key("space", "pause", "Replay: pause or resume", "replay", "toggle_pause"),
        "faster": Key("plus,equals_sign", "faster", "Replay: play faster", "replay", "faster"),
        "slower": Key("minus", "slower", "Replay: play slower", "replay", "slower"),
        "step": Key("full_stop", "step", "Replay: step to the next change", "replay", "step"),
        "next-finding": Key(
            "greater_than_sign", "next finding", "Replay: jump to the next finding", "replay", "next_finding"
        ),
    },
    "General": {
        "again": Key("R", "reload", "Reload"),
        "theme": Key("T", "theme", "Switch between the dark and the light theme"),
        "palette": Key("colon,ctrl+p", "commands", "Open the command palette"),
        "help": Key("question_mark", "help", "Show the keys"),
        "quit": Key("q", "quit", "Quit"),
    },
}
KEYS = {id: key for group in KEY_GROUPS.values() for id, key in group.items()}
DIALOG_KEYS = {
    "fix-confirm": Key("y", "apply", "Apply what the preview shows"),
    "fix-next": Key("tab", "other fix", "Preview the finding's next fix", "fix_turn", 1),
    "fix-previous": Key("shift+tab", "previous fix", "Preview the finding's previous fix", "fix_turn", -1),
    "fix-hold": Key("space", "hold remediation", "Hold remediation while kube-vip restarts"),
    "fix-fewer": Key("left", "fewer replicas", "Scale down to fewer replicas"),
    "fix-more": Key("right", "more replicas", "Keep more replicas"),
    "fix-copy": Key("c,ctrl+o", "copy", "Copy the equivalent commands"),
    "fix-stop": Key("x", "stop", "Skip the remaining steps, and stop waiting"),
    "fix-undo": Key("u", "undo", "Preview the undo, also in the changes and the audit log"),
}
ALL_KEYS = KEYS | DIALOG_KEYS
# The key of a command that has lost its own. No terminal sends it, but the palette still runs the command.
UNBOUND = "none"
_MODIFIERS = {"ctrl", "shift", "alt", "meta", "super"}
_NAMES = {
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "escape": "Esc",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


def _textual_names(keys: str) -> list[str]:
    return [binding.key for binding in Binding.make_bindings([Binding(keys, "")])]


_NAMES |= {_textual_names(mark)[0]: mark for mark in punctuation if mark != ","} | {"comma": ","}


def action_of(command: str) -> str:
    """The name of the page's method that runs it."""
    return f"action_{ALL_KEYS[command].action or command.replace('-', '_')}"


def spelled(key: str) -> str:
    """A key as the screen names it."""
    if len(key) == 1:
        return key
    return _NAMES.get(key) or "+".join(part.capitalize() for part in key.split("+"))


def resolve_keymap(keymap: Mapping[str, str]) -> dict[str, list[str]]:
    """The keys of every binding. The user's come first, and so beat any default. Raises UserError."""
    known = list(ALL_KEYS)
    for binding_id in keymap:
        if binding_id not in known:
            near = get_close_matches(binding_id, known, 1)
            hint = f"Did you mean {near[0]}?" if near else f"The ids are: {', '.join(known)}."
            raise UserError(f"The configuration's [keys] has no binding {binding_id!r}. {hint}")
    chosen = {binding_id: _keys_of(binding_id, keys) for binding_id, keys in keymap.items()}
    taken = _owners(chosen)
    for binding_id, key in ALL_KEYS.items():
        defaults = key.default.split(",")
        if binding_id in KEYS:
            defaults = [name for name in defaults if name not in taken]
        chosen.setdefault(binding_id, defaults or [UNBOUND])
    return chosen


def _owners(chosen: Mapping[str, list[str]]) -> dict[str, str]:
    """The binding that the user gave each key. A dialog's keys are apart from the screens'."""
    owners: dict[str, str] = {}
    for binding_id in KEYS:
        for key in chosen.get(binding_id, ()):
            if owners.setdefault(key, binding_id) != binding_id:
                raise UserError(
                    f"The configuration's [keys] puts {spelled(key)} on both {owners[key]} and "
                    f"{binding_id}. Give one of them another key."
                )
    return owners


def _keys_of(binding_id: str, keys: str) -> list[str]:
    if all(key.strip() for key in keys.split(",")):
        names = _textual_names(keys)
        known = {*_NAMES, *(key.value for key in Keys)}
        parts = [name.split("+") for name in names]
        if all((len(base) == 1 or base in known) and set(held) <= _MODIFIERS for *held, base in parts):
            return names
    raise UserError(
        f"The configuration's [keys] gives {binding_id} the key {keys!r}, which is not a key. "
        "Write keys like x, X, f5, ctrl+o or comma, with commas between several."
    )
