"""What the API server, with all its webhooks and policies, says to the real version change."""

from diagnosis.model.findings import Evidence
from diagnosis.preflight.context import CannotCheck, CheckContext, check


@check("dry run", 15)
def dry_run(context: CheckContext) -> str:
    answer = context.options.dry_run
    if answer is None:
        raise CannotCheck(
            "Dry run", "it needs a live management cluster, and the object that owns the version"
        )
    owner, version = answer.change.owner, answer.change.version
    if answer.change.is_stand_in:
        version += f" (in place of {context.target})"
    if answer.problem:
        raise CannotCheck("Dry run", answer.problem)
    if answer.refusal:
        context.risk(
            "topology-reconcile-failed",
            owner.ref,
            f"The API server refuses to set {owner.ref} to {version}: {answer.refusal}",
            "Fix what the refusal names, or ask the owner of the webhook or policy. Nothing was changed.",
            Evidence("server-side dry run", answer.refusal),
            certain=not answer.change.is_stand_in,
        )
    return f"The API server accepts {version} for {owner.ref}. Nothing was changed."
