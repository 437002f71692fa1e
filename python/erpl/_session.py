"""Several calls in one ABAP context, which a commit saves together."""

from collections.abc import Callable
from typing import Any, NoReturn, Self

from erpl import _core
from erpl._arguments import call as call_arguments
from erpl._arguments.call import OnInvalid, Skip, Timeout
from erpl._call import Result, before_sending, result_of
from erpl._errors import ConfigError, Error
from erpl._handle import ClientHandle
from erpl._secrets import hides_variables


class Session:
    """Calls that see each other's work, as `Connection.session` returns them. Only `commit()` saves that work.

    From its first call to its end, a session has one connection to itself. If that breaks, or a function crashes, SAP
    discards the work, and every later call and commit raises. Open another session, and repeat the work there.
    """

    __module__ = "erpl"

    def __init__(self, handle: ClientHandle) -> None:
        self._handle = handle
        self._session = _core.Session(handle.client)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<erpl.Session on {self._handle}>"

    def __reduce__(self) -> NoReturn:
        raise ConfigError(
            "A session cannot be copied or pickled. Pass the connection on, and open a session there."
        )

    @hides_variables
    def call(
        self,
        name: str,
        /,
        *,
        skip: Skip = (),
        arrow: bool = False,
        check: bool = True,
        timeout: Timeout = None,
        on_invalid: OnInvalid = "raise",
        **parameters: Any,
    ) -> Result:
        """Call a function module in this session. The arguments and the result are those of `Connection.call`."""
        with before_sending():
            function = call_arguments.function_name(name)
            keywords = call_arguments.parse(skip, arrow, check, on_invalid, timeout)
        return self._send(
            function, lambda: self._session.call(function, parameters, keywords, self._handle.log)
        )

    def commit(self) -> None:
        """Save the work of the calls so far, and wait until SAP has stored it. The session can then go on.

        Raises:
            erpl.Error: If the work is not known to be saved. If its `ran` is None, the work may be saved all the same.
        """
        self._send("The commit", lambda: self._session.end_transaction(True, self._handle.log))

    def rollback(self) -> None:
        """Discard the work of the calls since the last commit."""
        self._send("The rollback", lambda: self._session.end_transaction(False, self._handle.log))

    def close(self) -> None:
        """Discard the work that is not committed, and give the connection back. Leaving a `with` block does this."""
        self._session.close(self._handle.log)
        self._handle.log()

    def _send(self, what: str, send: Callable[[], tuple[Result | Error, list[str]]]) -> Result:
        with before_sending():
            use = self._handle.use_even_if_refused if self._session.has_connection() else self._handle.use
            try:
                with use():
                    return result_of(what, send)
            except KeyboardInterrupt:
                # The caller has not seen how the call ended, and so must not commit it.
                self.close()
                raise
