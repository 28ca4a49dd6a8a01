"""What a pattern hands to its fixes, as `Finding.inputs`."""

from msgspec import Struct

from diagnosis.model.marks import Mark


class PasswordRunnerInputs(Struct, frozen=True, kw_only=True):
    """From password-runner-image, for retrigger-password-update and set-pause-image."""

    daemon_set: str
    # The pods cannot mount the host's root. Otherwise they cannot pull their image.
    mount_fails: bool = False
    # The pause tag that every node has, and a sentence on how we know it, or on why there is none.
    wanted_tag: str = ""
    tag_basis: str = ""


class PortForwardInputs(Struct, frozen=True, kw_only=True):
    """From etcd-portforward-blocked, for allow-etcd-portforward."""

    # What the denial names: an admission webhook or a ValidatingAdmissionPolicy.
    webhook: str = ""
    policy: str = ""
    # The Node whose etcd pod was probed.
    node: str = ""


class TkrInputs(Struct, frozen=True, kw_only=True):
    """From tkr-incompatible, for allow-tkr."""

    release: str
    version: str


class StaleMemberInputs(Struct, frozen=True, kw_only=True):
    """From etcd-stale-member, for remove-etcd-learner."""

    id: str


# A Mark is from change-left-in-place, for the undo of that change.
FixInputs = PasswordRunnerInputs | PortForwardInputs | TkrInputs | StaleMemberInputs | Mark
