"""The import graph of the Rust core, file by file.

A file imports another if it names an item that the other defines, in a `use` or in a path. A `pub use` only passes a
name on, so it is followed to the file that defines the item and is no import itself.
"""

import re
from pathlib import Path

SRC = Path(__file__).parents[2] / "src"

_TEXT_OR_COMMENT = re.compile(r"""r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|//[^\n]*""", re.DOTALL)
_UNIT_TESTS = re.compile(r"#\[cfg\(test\)\]\s*mod tests \{(\}|.*?\n\})", re.DOTALL)
_USE = re.compile(r"(pub(?:\(\w+\))? )?\buse ([^;]+);")


def _module(file):
    parts = Path(file).with_suffix("").parts
    return parts[:-1] if parts[-1] in ("lib", "mod") else parts


def _names(tree):
    """The names that `use a::{b, c::d as e}` brings in, with their paths: `b` for `a::b`, and `e` for `a::c::d`."""
    tree = re.sub(r"\s", "", re.sub(r"\s+as\s+", "@", tree))
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        names = ",".join(group[1] + name for name in group[2].split(",") if name)
        tree = tree[: group.start()] + names + tree[group.end() :]
    for path, _, alias in (item.partition("@") for item in tree.split(",")):
        path = path.removesuffix("::self").split("::")
        yield alias or path[-1], path


class _Crate:
    def __init__(self, sources):
        self.files = {_module(file): file for file in sources if "tests" not in _module(file)}
        self.code = {
            module: _UNIT_TESTS.sub("", _TEXT_OR_COMMENT.sub("", sources[file]))
            for module, file in self.files.items()
        }
        self.used = {
            module: dict(pair for use in _USE.finditer(code) for pair in _names(use[2]))
            for module, code in self.code.items()
        }

    def define(self, module, path):
        """The module that defines `path`, as `module` spells it."""
        name, *rest = path
        if name in ("crate", "super", "self"):
            inner = {"crate": (), "super": module[:-1], "self": module}[name]
        elif (*module, name) in self.files:
            inner = (*module, name)
        elif (source := self.used[module].get(name)) and source[0] != name:
            return self.define(module, source + rest)
        else:
            return module
        return self.define(inner, rest) if rest else inner

    def imports(self, module):
        code = self.code[module]
        named = [
            path.split("::") for path in re.findall(r"(?<![\w:])(?<![^.]\.)\w+(?:::\w+)*", _USE.sub("", code))
        ]
        # A lone name counts only if a `use` brings it in. It could also be a variable with a module's name.
        items = [path for path in named if len(path) > 1 or path[0] in self.used[module]]
        # Traits and globs are used without being named.
        private = [path for use in _USE.finditer(code) if not use[1] for _, path in _names(use[2])]
        items += [path for path in private if not path[-1].islower()]
        return {self.define(module, path) for path in items if path[-1] not in ("crate", "super")}


def sources():
    return {file.relative_to(SRC).as_posix(): file.read_text() for file in SRC.rglob("*.rs")}


def graph(sources):
    """For each file, the others that it imports. Unit tests are left out."""
    crate = _Crate(sources)
    return {
        file: {crate.files[other] for other in crate.imports(module) - {module, ()}}
        for module, file in crate.files.items()
    }
