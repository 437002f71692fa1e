"""Imports point one way, in the Rust core and in the Python package."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# `src/lib.rs` lists them from the top of the design to its bottom.
LAYERS = re.findall(r"^(?:pub(?:\(crate\))? )?mod (\w+);", (ROOT / "src/lib.rs").read_text(), re.MULTILINE)


def rust_imports(layer):
    """The other layers that one names, outside its comments."""
    files = [*ROOT.glob(f"src/{layer}.rs"), *ROOT.glob(f"src/{layer}/**/*.rs")]
    code = re.sub(r"//.*", "", "\n".join(file.read_text() for file in files))
    paths = " ".join(re.findall(r"\bcrate::(\w+|\{[^;]*)", code))
    return set(re.findall(r"(?<!::)\b\w+", paths)) & set(LAYERS) - {layer}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_rust_module_uses_only_those_below_it(layer):
    assert rust_imports(layer) <= set(LAYERS[LAYERS.index(layer) :])


def test_the_simulator_shares_only_the_protocol_and_its_locks_with_the_client():
    assert rust_imports("simulator") == {"wire", "monitor"}
    client = LAYERS[LAYERS.index("extract") :]
    assert [layer for layer in client if "simulator" in rust_imports(layer)] == []


def python_imports():
    """For each module of the package, the others that it imports at run time, even inside a function."""
    files = {
        ".".join(file.relative_to(ROOT / "python").with_suffix("").parts).removesuffix(".__init__"): file
        for file in ROOT.glob("python/erpl/**/*.py*")
        if file.suffix in (".py", ".pyi")
    }

    def imports(node):
        match node:
            case ast.If(test=ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
                return set().union(*map(imports, node.orelse))
            case ast.Import(names=names):
                return {name.name for name in names}
            case ast.ImportFrom(module=module, names=names):
                return {whole if (whole := f"{module}.{name.name}") in files else module for name in names}
        return set().union(*map(imports, ast.iter_child_nodes(node)))

    return {name: imports(ast.parse(file.read_text())) & files.keys() for name, file in files.items()}


def test_no_python_module_comes_back_to_itself():
    order = list(graphlib.TopologicalSorter(python_imports()).static_order())
    assert order.index("erpl._errors") < order.index("erpl._scan") < order.index("erpl._connection")


def test_the_library_knows_nothing_of_the_command_and_the_adapters():
    above = ("erpl.__main__", "erpl._cli", "erpl._commands", "erpl.airflow", "erpl.spark", "erpl.testing")
    library = {name: used for name, used in python_imports().items() if not name.startswith(above)}
    assert [(name, it) for name, used in library.items() for it in used if it.startswith(above)] == []
