"""The import graph of the Rust core, file by file.

A file imports another if it names an item that the other defines, in a `use` or in a path. A `pub use` only passes a
name on, so it is followed to the file that defines the item and is no import itself.
"""

import re
from pathlib import Path

SRC = Path(__file__).parents[2] / "src"

_TEXT_OR_COMMENT = re.compile(r"""r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|//[^\n]*""", re.DOTALL)
_UNIT_TESTS = re.compile(r"#\[cfg\(test\)\]\s*mod tests \{.*", re.DOTALL)
_USE = re.compile(r"(pub(?:\(\w+\))? )?\buse ([^;]+);")


def _module(file):
    parts = file.relative_to(SRC).with_suffix("").parts
    return parts[:-1] if parts[-1] in ("lib", "mod") else parts


def _paths(tree):
    """`a::{b, c::d}` as `a::b` and `a::c::d`."""
    tree = re.sub(r"\s", "", re.sub(r"\s+as\s+\w+", "", tree))
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        names = ",".join(group[1] + name for name in group[2].split(",") if name)
        tree = tree[: group.start()] + names + tree[group.end() :]
    return [path.removesuffix("::self").split("::") for path in tree.split(",")]


class _Crate:
    def __init__(self):
        self.files = {_module(file): file for file in SRC.rglob("*.rs") if "tests" not in _module(file)}
        self.code = {
            module: _UNIT_TESTS.sub("", _TEXT_OR_COMMENT.sub("", file.read_text()))
            for module, file in self.files.items()
        }
        self.used = {
            module: {path[-1]: path for use in _USE.finditer(code) for path in _paths(use[2])}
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
        body = _USE.sub("", self.code[module])
        named = [path for name, path in self.used[module].items() if name == "*"]
        named += [path.split("::") for path in re.findall(r"(?<![\w:.])\w+(?:::\w+)*", body)]
        private = [path for use in _USE.finditer(self.code[module]) if not use[1] for path in _paths(use[2])]
        # A lone name counts only if a `use` brings it in. It could also be a variable with a module's name.
        items = [path for path in named if len(path) > 1 or path[0] in self.used[module]]
        traits = [path for path in private if path[-1][0].isupper()]
        return {self.define(module, path) for path in items + traits if path[-1] not in ("crate", "super")}


def graph():
    """For each file under `src`, the others that it imports. Unit tests are left out."""
    crate = _Crate()

    def name(module):
        return crate.files[module].relative_to(SRC).as_posix()

    return {name(module): set(map(name, crate.imports(module) - {module, ()})) for module in crate.files}
