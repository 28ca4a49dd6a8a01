"""The manual must not drift from the product."""

import re
from pathlib import Path

from diagnosis.patterns import built_in
from diagnosis.text.format import age

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_catalogue_has_each_patterns_title_wait_and_fixes():
    rows = (ROOT / "docs/patterns.md").read_text().splitlines()
    for pattern in built_in():
        (row,) = [row for row in rows if row.startswith(f"| {pattern.group} |") and f"`{pattern.id}`" in row]
        wait = age(pattern.grace) if pattern.grace else "none"
        assert f"| {pattern.title} | {wait} |" in row
        assert all(fix in row for fix in pattern.fixes)


def test_the_readme_has_every_pattern_beside_its_fixes():
    rows = (ROOT / "README.md").read_text().splitlines()
    for pattern in built_in():
        (row,) = [row for row in rows if row.startswith("|") and f"`{pattern.id}`" in row.split("|")[1]]
        assert all(f"`{fix}`" in row for fix in pattern.fixes)


def test_every_link_leads_to_a_file():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in readme] == []
