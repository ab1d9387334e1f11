import re
import shlex
import tomllib
from pathlib import Path

import pytest

import diffsea
import identification
from diffsea.files.case import CaseFile
from diffsea.files.offsets import read_offsets
from diffsea.files.sections import validated
from diffsea.hydro.shapes import from_offsets
from identification.case import FitCase

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPETS = [
    pytest.param(*match, id=f"{page.stem}-{i}")
    for page in PAGES
    for i, match in enumerate(re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8")))
]


@pytest.mark.parametrize(("language", "text"), SNIPPETS)
def test_each_snippet_runs(language, text, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    if language == "python":
        exec(text, {})
    elif language == "toml":
        tables = {"vessel": {"gmt": 1}} | tomllib.loads(text)
        validated(FitCase if "records" in tables else CaseFile, tables)
    elif language == "csv":
        Path("offsets.csv").write_text(text)
        assert from_offsets(*read_offsets(Path("offsets.csv"), 30, 6, 2), 60).volume > 100
    else:
        assert language == "sh"
        for program, *arguments in (shlex.split(line, True) for line in text.splitlines()):
            if program == "diffsea":
                command(*arguments)
            else:
                assert program == "make" and arguments[0] in (ROOT / ".ci/run").read_text().split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("package", [diffsea, identification])
def test_each_public_name_has_its_own_docstring(package):
    assert all(getattr(package, name).__doc__ for name in package.__all__)
