"""Imports point one way and form no circle, in the Rust core and in the Python package."""

import ast
import graphlib
import re
from pathlib import Path

import pytest
import rust_imports

ROOT = Path(__file__).parents[2]
# `src/lib.rs` lists them from the top of the design to its bottom.
LAYERS = re.findall(r"^(?:pub(?:\(crate\))? )?mod (\w+);", (ROOT / "src/lib.rs").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def rust_files():
    return rust_imports.graph(rust_imports.sources())


def layers_used(files, layer):
    """The other top-level modules that one imports."""

    def layer_of(file):
        return re.split(r"[/.]", file)[0]

    return {layer_of(other) for file in files if layer_of(file) == layer for other in files[file]} - {layer}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_rust_module_uses_only_those_below_it(rust_files, layer):
    assert layers_used(rust_files, layer) <= set(LAYERS[LAYERS.index(layer) :])


def test_no_rust_files_import_each_other_in_a_circle(rust_files):
    order = list(graphlib.TopologicalSorter(rust_files).static_order())
    steps = ["schema/table.rs", "scan/fetch/fetcher.rs", "scan/run/worker.rs", "scan/prepare/scan.rs"]
    assert sorted(steps, key=order.index) == steps


def test_an_import_is_followed_through_re_exports_to_its_file(rust_files):
    assert {"plan/paging/ranges.rs", "runtime/cancel.rs"} <= rust_files["scan/prepare/scan.rs"]
    assert rust_files["runtime/mod.rs"] == set()


@pytest.mark.parametrize(
    "code",
    [
        "use crate::b::Item; fn f(_: Item) {}",
        "fn f() { X { ..crate::b::Item::new() } }",
        "use crate::b as other; fn f() { other::g() }",
        "use crate::b::*; use std::io::*;",
        "#[cfg(test)]\nmod tests {\n}\nfn f() { super::b::g() }",
    ],
)
def test_each_form_of_import_is_seen(code):
    assert rust_imports.graph({"lib.rs": "", "a.rs": code, "b.rs": ""})["a.rs"] == {"b.rs"}


@pytest.mark.parametrize("layer", ["plan", "filter", "decode", "schema"])
def test_the_pure_layers_cannot_call_sap(rust_files, layer):
    assert not layers_used(rust_files, layer) & {"dictionary", "transport"}


def test_the_simulator_shares_only_the_protocol_and_the_runtime_with_the_client(rust_files):
    assert layers_used(rust_files, "simulator") == {"gss", "tls", "wire", "runtime"}
    users = [layer for layer in LAYERS if "simulator" in layers_used(rust_files, layer)]
    assert users == ["python", "connection"]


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
    above = ("erpl.__main__", "erpl._cli", "erpl.airflow", "erpl.spark", "erpl.testing")
    library = {name: used for name, used in python_imports().items() if not name.startswith(above)}
    assert [(name, it) for name, used in library.items() for it in used if it.startswith(above)] == []
