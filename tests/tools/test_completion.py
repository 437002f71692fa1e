"""The completion scripts, in the shells themselves."""

import shlex
import subprocess

import pytest
from outside import program
from platforms import posix_only

from erpl._cli import main

pytestmark = posix_only("bash, zsh or fish")
CASES = [
    ("erpl de", ["demo", "describe"]),
    ("erpl read MARA --part", ["--partitions"]),
    ("erpl extract --conf", ["--config"]),
    ("erpl simulate --generation ", ["classic", "early", "late"]),
    ("erpl check --password-", ["--password-env", "--password-prompt", "--password-stdin"]),
    ("erpl completion f", ["fish"]),
]
# zsh calls the function as its line editor would, with `compadd` printing what is offered.
ASK = {
    "bash": 'COMP_WORDS=({words}); COMP_CWORD={last}; _erpl; printf "%s\\n" "${{COMPREPLY[@]}}"',
    "zsh": "words=({words}); CURRENT=$(({last} + 1)); compset() {{ : }}; "
    'compadd() {{ print -l -- $matches }}; eval "$_comps[erpl]"',
    "fish": "complete --do-complete '{line}'",
}


@pytest.mark.parametrize(
    "shell", ["bash", *(pytest.param(name, marks=pytest.mark.heavy) for name in ("zsh", "fish"))]
)
@pytest.mark.parametrize(("line", "wanted"), CASES)
def test_commands_flags_and_choices_are_completed(shell, line, wanted, capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert main(["completion", shell]) == 0
    words = line.split(" ")
    script = capsys.readouterr().out + ASK[shell].format(
        words=shlex.join(words), last=len(words) - 1, line=line
    )
    answer = subprocess.run(
        [program(shell), "-c", script], capture_output=True, text=True, check=True, cwd=tmp_path
    )
    offered = [offer.partition("\t")[0] for offer in answer.stdout.splitlines()]
    assert sorted({offer for offer in offered if offer.startswith(words[-1])}) == wanted
