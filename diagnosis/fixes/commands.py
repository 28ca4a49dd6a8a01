"""The kubectl or ssh command that equals each step."""

import json
import shlex
from collections.abc import Sequence

from diagnosis.fixes.actions import Create, Patch, Restart, Write
from diagnosis.fixes.changes import Named


def kubectl(write: Write, flags: Sequence[str]) -> str:
    """`flags` point kubectl at the right API server."""
    scope = ("-n", write.target.namespace) if write.target.namespace else ()
    start = ("kubectl", *flags, *scope)
    if isinstance(write, Create):
        return f"printf %s {_json_word(write.body)} | {shlex.join((*start, 'create', '-f', '-'))}"
    name = f"{write.target.resource}/{write.target.name}"
    if words := _plain_words(write, name):
        return shlex.join((*start, *words))
    edits = [
        operation for operation in write.operations if operation["op"] != "test" or _is_index_guard(operation)
    ]
    return f"{shlex.join((*start, 'patch', name, '--type=json', '-p'))} {_json_word(edits)}"


def pod_delete(restart: Restart, flags: Sequence[str]) -> str:
    pod = restart.pod
    return shlex.join(
        ("kubectl", *flags, "-n", pod.namespace, "delete", "pod", pod.name, "--force", "--grace-period=0")
    )


def container_stop(restart: Restart, ssh_words: Sequence[str]) -> str:
    return shlex.join(("ssh", *ssh_words, "sudo", "crictl", "stop", restart.container[:13]))


def _plain_words(patch: Patch, name: str) -> tuple[str, ...]:
    edits = patch.edits
    if patch.subresource:
        return "scale", name, f"--current-replicas={edits[0].before}", f"--replicas={edits[0].after}"
    if all(edit.path[:2] == ("metadata", "annotations") for edit in edits):
        pairs = (f"{e.path[2]}-" if e.after is None else f"{e.path[2]}={e.after}" for e in edits)
        replaces = any(edit.before is not None and edit.after is not None for edit in edits)
        return "annotate", name, *pairs, *(("--overwrite",) if replaces else ())
    if all(edit.path[-1] == "image" for edit in edits):
        images = (f"{part.name}={e.after}" for e in edits for part in e.path if isinstance(part, Named))
        return "set", "image", name, *images
    return ()


def _is_index_guard(operation: dict[str, object]) -> bool:
    """A command may be run long after the preview, when an index could mean another item."""
    return str(operation["path"]).endswith("/name")


def _json_word(value: object) -> str:
    # CEL is full of single quotes, which a shell word could only hold as '"'"'.
    return shlex.quote(json.dumps(value, separators=(",", ":")).replace("'", "\\u0027"))
