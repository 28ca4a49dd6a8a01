"""What a stuck Machine has, and its healthy siblings do not."""

from collections.abc import Iterator
from itertools import islice

from diagnosis.evidence.clue import Clue, Strength, observed
from diagnosis.evidence.scene import Scene
from diagnosis.model.findings import EvidenceKind
from diagnosis.model.management import BootstrapConfig, Machine
from diagnosis.model.trace import link_to
from diagnosis.text.format import listed

MOST_MACHINES = 8
MOST_SIBLINGS = 8
# An upgrade changes these on purpose.
_OF_A_VERSION = frozenset({"template", "image", "imageName", "ami"})


def read(scene: Scene) -> Iterator[Clue]:
    for machine in islice((m for m in scene.waiting if not m.is_deleting), MOST_MACHINES):
        siblings = scene.healthy_siblings(machine)[:MOST_SIBLINGS]
        # One that has come up in this rollout shows that the rollout's own changes are harmless.
        outdated = {name for group in scene.progress.groups for name in group.outdated}
        siblings = [other for other in siblings if other.name not in outdated] or siblings
        if siblings:
            yield from _compare(scene, machine, siblings)


def _compare(scene: Scene, machine: Machine, siblings: list[Machine]) -> Iterator[Clue]:
    own, theirs = _settings(scene, machine), [_settings(scene, other) for other in siblings]
    is_upgrade = any(siblings[0].name in group.outdated for group in scene.progress.groups)
    for name, value in sorted(own.items()):
        usual = {other[name] for other in theirs if name in other}
        if usual and value not in usual:
            words = f"has {name} {value}, and its healthy siblings have {listed(sorted(usual), 2)}"
            advice = f"If the change of {name} is the cause, set it back in ${{machineSettings}}."
            is_expected = is_upgrade and name in _OF_A_VERSION
            yield _different(
                machine,
                Strength.SILENT if is_expected else Strength.HINT,
                words,
                "" if is_expected else advice,
            )
    known = [flags for other in siblings if (flags := _flags(scene, other)) is not None]
    if known and (added := sorted((_flags(scene, machine) or set()).difference(*known))):
        words = f"has the {listed(added)}, which its healthy siblings do not have"
        advice = "If that flag is the cause, remove it from ${kubeadmSettings}."
        yield _different(machine, Strength.HINT, words, advice)


def _different(machine: Machine, strength: Strength, words: str, advice: str) -> Clue:
    return observed(
        EvidenceKind.DIFFERENT, link_to(machine), strength, words, machine=machine.name, advice=advice
    )


def _settings(scene: Scene, machine: Machine) -> dict[str, str]:
    items = (machine, *scene.objects_of(machine))
    return {name: value for item in items for name, value in item.settings.items()}


def _flags(scene: Scene, machine: Machine) -> set[str] | None:
    config = scene.snapshot.find(machine.bootstrap_ref)
    if not isinstance(config, BootstrapConfig):
        return None
    return {
        f"{flag.component} flag --{flag.name}{'=' if flag.value else ''}{flag.value}"
        for flag in config.arguments
    }
