"""The links of the manual lead somewhere, and its index leads to every page."""

import re

import pages
import pytest


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """The file and the heading of each link inside the repository."""
    targets = (link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in link)
    return [
        ((page.parent / path).resolve() if path else page.resolve(), anchor) for path, _, anchor in targets
    ]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", pages.PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_index_leads_to_every_page_and_every_picture_is_shown():
    docs = (pages.ROOT / "docs").resolve()
    assert {file for file, _ in links(docs / "index.md")} >= set(docs.glob("*.md")) - {docs / "index.md"}
    assert {file for page in pages.PAGES for file, _ in links(page)} >= set(docs.glob("*.svg"))
