"""The manual names every command, and its examples and links are real."""

import re
import shlex
from pathlib import Path

import click
import pytest

from irisdoor.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("docs/*.md"))}
MANUAL = "\n".join(PAGES.values())
PAGES[ROOT / "README.md"] = (ROOT / "README.md").read_text(encoding="utf-8")

EXAMPLE = re.compile(r"^\s*(?:\$ )?(?:sudo |\.venv/bin/)?irisdoor ((?:--|[a-z]).*)", re.MULTILINE)


def commands(group=main, words=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))
        elif not command.hidden:
            yield " ".join((*words, name)), command


COMMANDS = dict(commands())


def check_example(line):
    """Every subcommand and option of the line exists."""
    command, takes_value = main, False
    for word in shlex.split(re.split(r" [|>&;#]", line)[0].rstrip("\\")):
        options = {name: p for p in command.params for name in p.opts + p.secondary_opts}
        if takes_value or word == "--help":
            takes_value = False
        elif word.startswith("--"):
            option = options.get(word.partition("=")[0])
            assert option, f"irisdoor {line}: no option {word}"
            takes_value = not option.is_flag and "=" not in word
        elif isinstance(command, click.Group):
            assert word in command.commands, f"irisdoor {line}: no command {word}"
            command = command.commands[word]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_manual_names_the_command(name):
    assert re.search(rf"(irisdoor |`){name}(?![\w-])", MANUAL), f"docs/ lacks `irisdoor {name}`"


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_has_a_true_example(name):
    blocks = (COMMANDS[name].help or "").split("\b")[1:]
    examples = [line for block in blocks for line in EXAMPLE.findall(block)]
    assert examples, f"`irisdoor {name} --help` has no example"
    for line in examples:
        check_example(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page):
    for block in re.findall(r"^```.*?^```", PAGES[page], re.DOTALL | re.MULTILINE):
        for line in EXAMPLE.findall(block):
            check_example(line)
    for target in re.findall(r"\]\((?![a-z]+:|#)([^)#]+)", PAGES[page]):
        assert (page.parent / target).exists(), f"{page.name} links to {target}"
