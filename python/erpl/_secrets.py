"""Keeps secrets out of tracebacks, where pytest, IPython and error trackers print each frame's variables."""

import functools
import sys
import traceback
from collections.abc import Callable
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def hides_variables(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Decorates a function that handles secrets. If it raises, the traceback shows its lines but no variables."""

    @functools.wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        # What the caller is handling becomes the context of our error, and its frames are not ours to clear.
        handled = sys.exception()
        try:
            return function(*arguments, **keywords)
        except BaseException as error:
            arguments, keywords = (), {}  # type: ignore[assignment]
            _clear(error, {id(handled)})
            raise

    return call


def _clear(error: BaseException | None, done: set[int]) -> None:
    if error is not None and id(error) not in done:
        done.add(id(error))
        traceback.clear_frames(error.__traceback__)
        _clear(error.__cause__, done)
        _clear(error.__context__, done)


class SecretSettings(list[tuple[str, str]]):
    """A connection's keywords on their way through `pickle` and `copy`, whose frames we cannot clear."""

    def __repr__(self) -> str:
        return "<settings>"


class SecretPickle(bytes):
    """A pickle that holds a connection, as an argument of a function that others call and print."""

    def __repr__(self) -> str:
        return "<pickle>"

    __str__ = __repr__
