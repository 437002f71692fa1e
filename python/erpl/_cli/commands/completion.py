"""Print a script that completes erpl's commands and options in a shell."""

import argparse
import shlex
from collections.abc import Iterator, Mapping

Commands = Mapping[str, argparse.ArgumentParser]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish"])


def run(args: argparse.Namespace) -> int:
    if args.shell == "zsh":
        print("(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }")
        print("autoload -Uz bashcompinit && bashcompinit")
    print("\n".join((_fish if args.shell == "fish" else _bash)(args.commands)))
    return 0


def _choices(action: argparse.Action) -> str:
    return " ".join(map(str, action.choices or ()))


def _bash(commands: Commands) -> Iterator[str]:
    """Where it offers nothing, the shell offers files."""
    yield "_erpl() {"
    yield "    local typed=${COMP_WORDS[COMP_CWORD]} offered="
    yield '    case "$COMP_CWORD ${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD-1]} $typed" in'
    yield f"        '1 '*) offered='{' '.join(commands)} --help --version' ;;"
    for name, command in commands.items():
        flags = " ".join(flag for action in command._actions for flag in action.option_strings)
        yield f"        *' {name} '*' -'*) offered='{flags}' ;;"
        for action in command._actions:
            for before in (action.option_strings or [name]) if action.choices else ():
                yield f"        *' {name} {before} '*) offered='{_choices(action)}' ;;"
    yield "    esac"
    yield '    COMPREPLY=($(compgen -W "$offered" -- "$typed"))'
    yield "}"
    yield "complete -o default -F _erpl erpl"


def _fish(commands: Commands) -> Iterator[str]:
    for name, command in commands.items():
        summary = shlex.quote((command.description or "").partition("\n")[0])
        yield f"complete -c erpl -n __fish_use_subcommand -f -a {name} -d {summary}"
        for action in command._actions:
            words = [
                f"-l {flag[2:]}" if flag[1] == "-" else f"-s {flag[1:]}" for flag in action.option_strings
            ]
            if action.choices:
                words.append(f"-x -a '{_choices(action)}'")
            if words:
                text = shlex.quote(action.help or "")
                yield f"complete -c erpl -n '__fish_seen_subcommand_from {name}' {' '.join(words)} -d {text}"
