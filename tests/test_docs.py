"""Run the code in the manual and the README.

A page's ``python`` and ``pycon`` blocks run in order and share their names. The output
of a ``pycon`` block is checked. A block right after ``<!-- not run: why -->`` is left.
"""

import doctest
import re
from pathlib import Path
from unittest.mock import patch

import pytest

from skclustval.metrics._registry import REGISTRY

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(
    r"(?P<skip><!-- not run.*?-->\s*)?^```(?P<kind>python|pycon)\n(?P<code>.*?)^```",
    re.MULTILINE | re.DOTALL,
)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


def run_page(page):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start("code"))
        if block["skip"]:
            continue
        if block["kind"] == "python":
            exec(compile("\n" * line + block["code"], page, "exec"), names)
        else:
            session = doctest.DocTestParser().get_doctest(
                block["code"], {}, page.name, str(page), line
            )
            session.globs = names
            runner.run(session, clear_globs=False)
    return runner.failures


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    if "from chemotools" in page.read_text(encoding="utf-8"):
        pytest.importorskip("chemotools")  # it needs a later numpy than our lowest
    monkeypatch.chdir(tmp_path)
    with patch.dict(REGISTRY):
        assert run_page(page) == 0


def test_a_wrong_output_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\nx = 1\n```\n<!-- not run: it fails -->\n```python\n1 / 0\n```\n"
        "```pycon\n>>> x\n1\n>>> x\n2\n```\n"
    )
    assert run_page(page) == 1
