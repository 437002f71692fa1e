"""Runs a test's Python function as a function module of the simulator."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any, TypeAlias

from erpl._errors import FunctionError

ParameterType: TypeAlias = "str | dict[str, ParameterType] | list[ParameterType]"
Code: TypeAlias = Callable[..., Mapping[str, Any] | None]
Update: TypeAlias = Callable[[], object]

# What the call that this thread is running has left for its commit.
_updates: ContextVar[list[Update]] = ContextVar("updates")


def on_commit(update: Update) -> None:
    if (updates := _updates.get(None)) is None:
        raise ValueError("on_commit belongs inside a function that add_function has added.")
    updates.append(update)


def run(code: Code, inputs: dict[str, Any]) -> tuple[object, list[Update]]:
    """Returns the outputs, or the fields of an ABAP exception. The core turns any other error into a short dump."""
    updates: list[Update] = []
    _updates.set(updates)
    try:
        outputs = code(**inputs)
    except FunctionError as error:
        message = (error.message_type or "", error.message_class or "", error.message_number or "000")
        return (
            error.sap_key or str(error) or "ERROR",
            *message,
            list(error.message_variables or ()),
        ), updates
    if not isinstance(outputs, Mapping | None):
        raise TypeError(
            f"a function returns a dict of its outputs, or None, and not {type(outputs).__name__}"
        )
    return dict(outputs or {}), updates
