"""`stallwatch check`: one diagnosis, of live fleets or of saved input."""

from app.config.settings import Settings
from app.output.json_format import fleet_json, to_json
from app.output.text_format import fleet_text, show, warn
from app.session.one_shot import look_at_all

NO_FINDING, FINDING, COULD_NOT_TELL = 0, 1, 3


def run(settings: Settings, cluster: str | None, output: str) -> int:
    fleet = look_at_all(settings, [cluster] if cluster else [])
    warn(*fleet.warnings)
    show([to_json(fleet_json(fleet))] if output == "json" else fleet_text(fleet))
    diagnoses = [view.diagnosis for _, view in fleet.clusters]
    if any(diagnosis.findings for diagnosis in diagnoses):
        return FINDING
    seen = fleet.whole and diagnoses and all(diagnosis.conclusive for diagnosis in diagnoses)
    return NO_FINDING if seen else COULD_NOT_TELL
