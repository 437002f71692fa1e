"""Every public name, keyword, command and flag stands in the manual, and a test uses it."""

import ast
import inspect
import re

import _erpl_pytest
import pages
import pytest

import erpl
from erpl import _cli
from erpl._arguments.read import ReadKeywords
from erpl._compare import Comparison


def members(owner):
    names = getattr(owner, "__all__", None) or [*vars(owner), *vars(owner).get("__annotations__", ())]
    return {name: getattr(owner, name, None) for name in names if not name.startswith("_")}


def surface():
    modules = (erpl, erpl.testing, erpl.airflow, erpl.spark)
    classes = (
        *erpl.Connection.__mro__[:-1],
        erpl.Session,
        erpl.Calls,
        erpl.Scan,
        erpl.testing.Simulator,
        Comparison,
    )
    things = [member for owner in (*modules, *classes) for member in members(owner).items()]
    functions = [thing for _, thing in things if inspect.isfunction(thing)] + [erpl.testing.Simulator]
    parameters = [it for function in functions for it in inspect.signature(function).parameters.values()]
    rust = (pages.ROOT / "src/config/keywords.rs").read_text()
    commands = _cli.parser().get_default("commands")
    actions = [
        action for command in commands.values() for action in command._actions if action.dest != "help"
    ]
    return {
        "names": {name for name, _ in things},
        "keywords": {it.name for it in parameters if it.kind is it.KEYWORD_ONLY and it.name[0] != "_"}
        | set(ReadKeywords.__annotations__),
        "options": set(re.findall(r'"(\w+)"', re.search(r"const OPTIONS.*?\];", rust, re.DOTALL)[0])),
        "fixtures": {name for name, it in vars(_erpl_pytest).items() if "fixture" in repr(type(it)).lower()},
        "commands": set(commands),
        "flags": {action.option_strings[-1] for action in actions if action.option_strings},
    }


def words(text):
    return set(re.findall(r"--[\w-]+|\w+", text))


@pytest.fixture(scope="module")
def documented():
    """The words that are set as code, in a block or in a line."""
    manual = "".join(page.read_text() for page in pages.PAGES)
    return words(" ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL)))


@pytest.fixture(scope="module")
def used():
    """By kind, what the tests hold in a place where only a use can stand. Prose and imports do not count."""
    found = {kind: set() for kind in surface()}
    files = [file for file in pages.ROOT.glob("tests/**/*.py") if file.name != "test_surface.py"]
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_text()))):
        match node:
            case ast.Attribute(attr=name) | ast.Call(func=ast.Name(id=name)):
                found["names"].add(name)
            case ast.keyword(arg=name):
                found["keywords"].add(name)
            case ast.Dict(keys=keys):
                found["keywords"].update(key.value for key in keys if isinstance(key, ast.Constant))
            case ast.Constant(value=str(text)):
                # Commands are given as words, and the fixtures are tested by test files in texts.
                found["commands"].add(text)
                found["flags"].update(word.partition("=")[0] for word in text.split()[:1])
                found["fixtures"].update(words(" ".join(re.findall(r"def test\w+(\(.*\))", text))))
    return found | {"options": found["keywords"]}


@pytest.mark.parametrize("kind", surface())
def test_all_that_is_public_is_documented_and_used(kind, documented, used):
    public = surface()[kind]
    assert len(public) >= 2
    gaps = {"not in the manual": public - documented, "not used by a test": public - used[kind]}
    assert not any(gaps.values()), str(gaps)
