"""The links, source paths and public names in the README and the manual are real ones."""

import re
from pathlib import Path

import pytest

import profilehmm as ph

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    page for folder in (".", "docs", "examples") for page in (ROOT / folder).glob("*.md")
)
MANUAL = [page for page in PAGES if page.name != "CHANGELOG.md"]  # which names old paths


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and anchor of each link or picture within the project."""
    for target in re.findall(r'(?:\]\(|src=")([^)"]+)', re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_anchors_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path)


def test_the_readme_links_to_every_page():
    assert set((ROOT / "docs").resolve().glob("*.md")) <= dict(links(ROOT / "README.md")).keys()


def source_paths(page):
    """Each file or folder of the project that a page names, in its prose or its code."""
    text = page.read_text(encoding="utf-8")
    files = re.findall(r"(?<![\w./-])[\w./-]+\.(?:pyi?|ipynb)\b", text)
    return {*files, *re.findall(r"`((?:[\w-]+/)+)`", text)} - {"site/"}


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_source_paths_are_real(page):
    roots = page.parent, ROOT, ROOT / "profilehmm", ROOT / "benchmarks"
    lost = {path for path in source_paths(page) if not any((at / path).exists() for at in roots)}
    assert lost == set()


def test_the_architecture_shows_every_folder_and_module_at_the_top():
    package = ROOT / "profilehmm"
    folders = {f"{path.parent.name}/" for path in package.glob("*/__init__.py")}
    modules = {path.name for path in package.glob("[!_]*.py")}
    assert folders | modules <= source_paths(ROOT / "docs/architecture.md")


def test_the_api_reference_has_every_public_name():
    listed = re.findall(r"(?m)^::: profilehmm\.(.*)", prose(ROOT / "docs/api.md"))
    public = {*ph.__all__, *(f"plot.{name}" for name in ph.plot.__all__)}
    assert public - set(listed) == {"builder", "model", "plot"}
