import importlib
import inspect
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
MODULES = ["", ".recordings", ".study", ".evaluation", ".bayes", ".leaderboard", ".simulate"]


def test_the_reference_lists_every_public_name_and_no_other():
    names = (ROOT / "docs/reference.md").read_text("utf-8").split("## ")[1]
    public = {name for module in MODULES for name in importlib.import_module(f"lgm{module}").__all__}
    assert set(re.findall(r"`(\w+)`", names)) - {"lgm"} == public


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


@pytest.mark.parametrize("module", MODULES)
def test_every_public_class_and_function_shows_an_example(module):
    room = importlib.import_module(f"lgm{module}")
    texts = {name: inspect.getsource(item) for name in room.__all__ if callable(item := getattr(room, name))}
    docstrings = {name: text.split('"""')[1] for name, text in texts.items()}
    assert [name for name, text in docstrings.items() if not re.search(r"\n\n {8}\S.*\(", text)] == []
