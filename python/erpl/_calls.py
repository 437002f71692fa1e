"""Many calls of one function: takes them from the caller as there is room, and hands their outcomes back in order."""

import itertools
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Any, NoReturn, Self, TypeAlias

from erpl import _core
from erpl._arguments import call as call_arguments
from erpl._arguments.call import CallKeywords
from erpl._call import Result, before_sending
from erpl._display.call_progress import CallProgress
from erpl._display.progress import Choice, counted
from erpl._errors import ConfigError, Error
from erpl._handle import ClientHandle
from erpl._secrets import hides_variables

Weight: TypeAlias = Callable[[Any], float]

_MOST_LISTED = 20
_END = object()


class Calls:
    """The calls of `Connection.call_many`. Iterating makes them, and yields each one's dict or `erpl.Error`.

    Unless they are idempotent, calls start only while you wait for an outcome. After Ctrl-C or `close()`,
    `ran` says what became of each, and iterating on yields the outcomes of those that had been taken.
    """

    __module__ = "erpl"

    def __init__(
        self,
        handle: ClientHandle,
        name: object,
        calls: Iterable[Mapping[str, Any]],
        keywords: CallKeywords,
        *,
        partitions: object,
        weight: Weight | None,
        commit: object,
        progress: Choice,
    ) -> None:
        if isinstance(calls, Mapping | str) or not (
            isinstance(calls, Iterable) or call_arguments.is_table(calls)
        ):
            raise ConfigError(
                f"calls is a list or a generator with a dict for each call, not {type(calls).__name__}."
            )
        if not (weight is None or callable(weight)):
            raise ConfigError("weight is a function that takes a call's dict, and returns a number.")
        if not (progress is None or isinstance(progress, bool) or callable(progress)):
            raise ConfigError(f"progress is True, False or a function, not {progress!r}.")
        function, commit = call_arguments.function_name(name), call_arguments.flag("commit", commit)
        self._total = len(calls) if isinstance(calls, Sized) else None
        self._source: Iterator[Any] | None = (
            call_arguments.rows_of(calls) if call_arguments.is_table(calls) else iter(calls)
        )
        self._handle, self._weight, self._progress_choice = handle, weight, progress
        self._progress: CallProgress | None = None
        self._source_error: Exception | None = None
        self._next = 0
        self._lock = threading.RLock()
        partitions = None if partitions is None else str(partitions)
        with before_sending(), handle.use() as client:
            self._run = _core.ManyCalls(
                client, function, keywords, partitions, weight is not None, commit, handle.log
            )
        self._is_unused = True

    def __iter__(self) -> Self:
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: object
    ) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._interrupt(error)
        self.close()

    def __del__(self) -> None:
        if getattr(self, "_is_unused", False):
            warnings.warn("call_many has made no call, because nothing iterated over it.", stacklevel=2)
        if getattr(self, "_progress", None) is not None:
            self._end_progress()

    def __reduce__(self) -> NoReturn:
        raise ConfigError(
            "Running calls cannot be copied or pickled. Collect their outcomes with list() first."
        )

    def __repr__(self) -> str:
        return f"<erpl.Calls of {self._run.function()}: {self._summary()}>"

    @hides_variables
    def __next__(self) -> Result | Error:
        try:
            with self._lock:
                if self._is_unused:
                    self._is_unused, self._progress = False, CallProgress(self._progress_choice)
                return self._next_outcome()
        except KeyboardInterrupt as interrupt:
            self._interrupt(interrupt)
            raise

    @property
    def ran(self) -> list[bool | None]:
        """For each call that has been taken from `calls`, in order: whether its function ran, or None if it may have.

        A call that ran can still have failed and saved nothing, as its outcome says.
        Calls beyond the end of this list have not run.
        """
        return self._run.ran()

    def close(self) -> None:
        """Start no further call, and wait for those that are running. Leaving a `with` block does this."""
        self._is_unused = False
        try:
            self._stop(cancel=False)
        except KeyboardInterrupt as interrupt:
            self._interrupt(interrupt)
            raise

    def _next_outcome(self) -> Result | Error:
        while True:
            self._take_calls()
            if self._source is None and self._next == self._run.taken():
                self._finish()
            with self._handle.use_even_if_refused():
                returned = self._run.poll(self._next)
            self._report(finished=False)
            if returned is not None:
                outcome, remarks = returned
                for remark in remarks:
                    warnings.warn(remark, stacklevel=4)
                self._next += 1
                return outcome
            self._handle.client.check_room()

    def _take_calls(self) -> None:
        """An error in the caller's own code waits until the outcomes of the calls before it have been yielded."""
        try:
            while self._source is not None and self._run.has_room():
                parameters = next(self._source, _END)
                if parameters is _END:
                    self._source, self._total = None, self._run.taken()
                elif isinstance(parameters, Mapping):
                    weight = (
                        1.0 if self._weight is None else call_arguments.weight_of(self._weight(parameters))
                    )
                    self._run.push(dict(parameters), weight)
                else:
                    self._run.refuse(f"A call is a dict of its parameters, not {type(parameters).__name__}.")
        except StopIteration as error:
            self._source, self._source_error = None, RuntimeError(f"weight raised {error!r}")
        except Exception as error:
            self._source, self._source_error = None, error

    def _finish(self) -> None:
        self._report(finished=self._source_error is None)
        self._stop(cancel=False)
        # This frees the last outcome.
        self._run.poll(self._next)
        error, self._source_error = self._source_error, None
        raise error or StopIteration

    def _interrupt(self, interrupt: KeyboardInterrupt) -> None:
        self._stop(cancel=True)
        note = f"erpl: the calls of {self._run.function()} were interrupted: {self._summary()}."
        if note not in getattr(interrupt, "__notes__", ()):
            interrupt.add_note(note)

    def _stop(self, *, cancel: bool) -> None:
        self._source = None
        self._run.stop(cancel)
        while not self._run.is_idle():
            self._handle.log()
        self._report(finished=False)
        self._end_progress()

    def _report(self, *, finished: bool) -> None:
        if self._progress is not None:
            known = {"function": self._run.function(), "finished": finished, "total_calls": self._total}
            self._progress.update(known | self._run.stats())
        if finished:
            self._end_progress()

    def _end_progress(self) -> None:
        progress, self._progress = self._progress, None
        if progress is not None:
            progress.end()

    def _summary(self) -> str:
        ran = self.ran
        words = {True: "ran", None: "may have run"}
        parts = [
            f"{counted(ran.count(state), 'call')} {words[state]}{_positions(ran, state)}" for state in words
        ]
        return f"{', '.join(parts)}, and no other has"


def _positions(ran: list[bool | None], state: bool | None) -> str:
    """Such as " (0-41, 43)", counted from 0."""
    spans = []
    for found, group in itertools.groupby(enumerate(ran), key=lambda pair: pair[1]):
        if found is state:
            indexes = [index for index, _ in group]
            spans.append(str(indexes[0]) if len(indexes) == 1 else f"{indexes[0]}-{indexes[-1]}")
    listed = spans[:_MOST_LISTED] + ["..."] * (len(spans) > _MOST_LISTED)
    return f" ({', '.join(listed)})" if spans else ""
