import re
from importlib.metadata import version

import click
import pytest

from streamclust.cli import commands

WITH_OPTIONS = [name for name, command in commands.commands.items() if command.params]


@pytest.mark.parametrize("name", WITH_OPTIONS)
def test_a_few_options_come_first_and_each_is_listed_once(run, name):
    _, *sections = re.split(r"^(\w[\w ]+):\n", run(name, "--help").out, flags=re.MULTILINE)
    listed = {
        heading: re.findall(r"^  (?:-\w, )?([^\s,]+)", text, re.MULTILINE)
        for heading, text in zip(sections[::2], sections[1::2], strict=True)
    }
    assert sections[0] == "Common options" and len(listed["Common options"]) <= 6
    assert len(listed["Other options"]) <= 2
    options = [each.opts[0] for each in commands.commands[name].params if isinstance(each, click.Option)]
    assert sorted(flag for flags in listed.values() for flag in flags) == sorted([*options, "--help"])


def test_no_summary_of_a_command_is_cut_short(run):
    assert "..." not in run("--help").out.partition("Commands:")[2]


def test_version(run):
    assert run("--version").out == f"streamclust {version('streamclust')}\n"
