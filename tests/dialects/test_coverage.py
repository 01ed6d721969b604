import subprocess
import sys
from pathlib import Path

from pangrad.dialects import coverage

DOCS = Path(__file__).parents[2] / "docs" / "coverage"


def test_a_page_lists_what_the_dialect_has(toy_dialect, monkeypatch):
    monkeypatch.setattr(coverage, "FRAMEWORKS", {"Toy": ("toy",)})
    sections = coverage.pages()["toy.md"].split("\n\n", 2)[2]
    assert [line for line in sections.splitlines() if line] == [
        "## toy", "`Tensor`, `heavy`, `save`, `zeros`",
        "### toy.Tensor", "`reshape`",
        "## toy.backends.flags", "`fast`",
        "## toy.nn", "`Conv2d`, `Linear`",
        "## toy.nn.functional", "`relu`",
        "## toy.nn.modules", "The same as `toy.nn`.",
        "## toy.nn.modules.functional", "The same as `toy.nn.functional`.",
        "## toy.nn.modules.linear", "`Linear`",
        "## toy.old.layers", "The same as `toy.nn`.",
    ]  # fmt: skip


def test_the_pages_in_docs_are_current(tmp_path):
    subprocess.run([sys.executable, "-m", "pangrad.dialects.coverage", tmp_path], check=True)
    fresh, kept = ({page.name: page.read_text("utf-8") for page in folder.glob("*.md")} for folder in (tmp_path, DOCS))
    assert kept == fresh, "run: python -m pangrad.dialects.coverage docs/coverage"
