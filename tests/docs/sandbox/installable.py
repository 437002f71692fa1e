"""Checks the arguments of `pip install`: each is this project with extras that it has, or a package that tests use."""

import importlib.metadata
import re
import sys

project = importlib.metadata.metadata("erpl-arrow")
assert sys.argv[1] == "install"
for argument in sys.argv[2:]:
    name, extras = re.fullmatch(r"([\w.-]+)(?:\[(.*)\])?", argument).groups("")
    assert name != "erpl", "That is another project."
    if name in (".", project["Name"]):
        assert set(filter(None, extras.split(","))) <= set(project.get_all("Provides-Extra")), argument
    else:
        importlib.metadata.version(name)
