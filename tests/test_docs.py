"""The manual's examples run, and print what their comments say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = ["python", "search", "tuning", "input"]


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in RUNNABLE)])
def test_python_examples(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})
        assert capsys.readouterr().out.splitlines() == re.findall(r"# (.*)", example)


@pytest.mark.skipif(os.name != "posix", reason="the commands are for a POSIX shell")
def test_the_readmes_report_and_feed_work_as_typed(tmp_path):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    uses = readme[readme.index("## Last month") : readme.index("## Clusters beside")]
    (tmp_path / "replay_data").symlink_to(ROOT / "replay_data")
    script = [
        'set -e; streamclust() { "$PYTHON" -m streamclust "$@"; }',
        *re.findall(r"^    (.*)", uses, re.M),
    ]
    environment = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output("\n".join(script), shell=True, cwd=tmp_path, env=environment, text=True)
    assert (tmp_path / "tickets.xlsx").exists() and (tmp_path / "digest.html").exists()
    assert printed.splitlines()[0] == re.search(r"```text\n(.*)", uses)[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", line.lower()).replace(" ", "-") for line in headings], (
                path
            )
