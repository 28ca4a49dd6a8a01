"""A site's own entries, joined with the knowledge that we ship."""

from dataclasses import dataclass, field
from functools import cached_property, partial

from msgspec.structs import replace

from diagnosis.knowledge import built_in
from diagnosis.knowledge.matcher import SITE, Knowledge
from diagnosis.knowledge.schema import Component
from diagnosis.site_patterns.timed_regex import TimedRegex


@dataclass(eq=False)
class SiteEntries:
    components: tuple[Component, ...] = ()
    # For each expression that took too long and is off. All other entries go on working.
    errors: dict[str, str] = field(default_factory=dict)

    def knowledge(self) -> Knowledge:
        return self._joined if self.components else built_in.knowledge()

    @cached_property
    def _joined(self) -> Knowledge:
        # With the prefix, no later release can take a site's id.
        own = (
            replace(each, entries=tuple(replace(entry, id=SITE + entry.id) for entry in each.entries))
            for each in self.components
        )
        regexes = {entry.regex for each in self.components for entry in each.entries if entry.regex}
        searches = {text: partial(self._search, TimedRegex(text)) for text in regexes}
        return Knowledge((*built_in.components(), *own), searches)

    def _search(self, regex: TimedRegex, text: str) -> dict[str, str] | None:
        try:
            return regex.groups_in(text)
        except TimeoutError as error:
            self.errors[regex.pattern] = f"site entry: {error}"
            return None
