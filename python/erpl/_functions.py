"""The methods of a `Connection` that call function modules."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import pyarrow as pa

from erpl import _call
from erpl._arguments import call as call_arguments
from erpl._arguments.call import OnInvalid, Skip, Timeout
from erpl._calls import Calls, Weight
from erpl._display.listing import Listing
from erpl._display.progress import Choice
from erpl._handle import ClientHandle
from erpl._secrets import hides_variables
from erpl._session import Session


class FunctionMethods:
    _handle: ClientHandle

    def describe_function(self, name: str, *, fields: bool = False) -> Listing:
        """List the parameters and exceptions of a function module. Print the result, or pass it to `pyarrow.table`.

        >>> print(sap.describe_function("BAPI_USER_GET_DETAIL"))

        Args:
            name: The function's name, in upper or lower case.
            fields: Also list the fields of each structure and table, as in ADDRESS.LASTNAME.
        """
        return _call.describe(self._handle, name, fields)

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
        idempotent: bool = False,
        **parameters: Any,
    ) -> dict[str, Any]:
        """Call a function module, and return a dict of its exports, CHANGING parameters and TABLES.

        The call has an ABAP context of its own, and what it has not committed is discarded. For a BAPI that writes, use
        `session`. A value that does not fit its type raises before anything is sent.

        >>> sap.call("BAPI_USER_GET_DETAIL", USERNAME="DEMO")["ADDRESS"]["LASTNAME"]

        Args:
            name: The function's name, in upper or lower case.
            skip: Outputs to leave in SAP, which saves time if they are large.
            arrow: Return each table as a `pyarrow.Table`, and not as a list of dicts.
            check: Raise if RETURN, where a BAPI puts its messages, has one of type E (error) or A (abort).
            timeout: The seconds that the call may take. Default: the connection's.
            on_invalid: What happens to a returned value that is not valid for its type, such as the date 20260231.
                "raise" raises `DataError`, and "null" returns None and warns.
            idempotent: Running the function twice does no harm, so erpl may repeat a call whose connection broke.
            **parameters: The function's inputs. A structure is a dict, and a table is a list of dicts, an Arrow table
                or a DataFrame.

        Raises:
            erpl.Error: `FunctionError` for an ABAP exception or a failure in RETURN. The error's `ran` says whether the
                function ran, and is None if it may have.
        """
        with _call.before_sending():
            keywords = call_arguments.parse(skip, arrow, check, on_invalid, timeout, idempotent)
        return _call.call(self._handle, name, parameters, keywords)

    def session(self) -> Session:
        """Open a session: calls that share one ABAP context, and a commit that saves their work.

        Leaving it without a commit discards the work.

        >>> with sap.session() as session:
        ...     order = session.call("BAPI_SALESORDER_CREATEFROMDAT2", ORDER_HEADER_IN={"DOC_TYPE": "TA"})
        ...     session.commit()
        """
        return Session(self._handle)

    @hides_variables
    def call_many(
        self,
        name: str,
        calls: Iterable[Mapping[str, Any]],
        *,
        partitions: int | Literal["auto"] | None = None,
        weight: Weight | None = None,
        commit: bool = False,
        idempotent: bool = False,
        skip: Skip = (),
        arrow: bool = False,
        check: bool = True,
        timeout: Timeout = None,
        on_invalid: OnInvalid = "raise",
        progress: Choice = None,
    ) -> Calls:
        """Call one function many times in parallel. Yields each call's dict, or its `erpl.Error`, in the order given.

        Each call has an ABAP context of its own, and one call's failure does not stop the others.

        >>> orders = ({"SALESDOCUMENT": f"{number:010}"} for number in range(1, 1001))
        >>> for result in sap.call_many("BAPI_SALESORDER_GETSTATUS", orders, partitions=4):
        ...     print(result if isinstance(result, erpl.Error) else len(result["STATUSINFO"]))

        Args:
            name: The function's name, in upper or lower case.
            calls: A dict of parameters for each call, from a list or a generator of any length. Or an Arrow table or
                DataFrame with a row for each.
            partitions: The most calls at the same time, as for `read_table`.
            weight: A function that takes a call's dict, and returns a number that grows with the time that the call
                will take. The heaviest calls then start first, so that all end sooner.
            commit: Commit each call that succeeds, as `Session.commit` does.
            idempotent, skip, arrow, check, timeout, on_invalid: As for `call`.
            progress: As for `read_table`. A function gets a dict with `calls`, `failed`, `total_calls` and `seconds`.
        """
        with _call.before_sending():
            keywords = call_arguments.parse(skip, arrow, check, on_invalid, timeout, idempotent)
            return Calls(
                self._handle,
                name,
                calls,
                keywords,
                partitions=partitions,
                weight=weight,
                commit=commit,
                progress=progress,
            )

    def read_texts(
        self,
        object: str,
        *,
        names: str | Iterable[str] | None = None,
        ids: str | Iterable[str] | None = None,
        languages: str | Iterable[str] | None = None,
        partitions: int | Literal["auto"] | None = None,
    ) -> pa.Table:
        """Read long texts, such as the notes on orders, which no table holds in a readable form.

        The result has a row for each text, with its key in TDOBJECT, TDNAME, TDID and TDSPRAS, and the whole of it in
        TEXT. Table STXH lists the keys that a system has.

        >>> sap.read_texts("VBBK", names=["0000000001"], languages="EN")

        Args:
            object: What the texts belong to, such as "VBBK" for sales orders or "MATERIAL".
            names: The keys of those things, such as order numbers. Default: all.
            ids: The kinds of text, such as "0001". Default: all.
            languages: Such as "EN", or SAP's "E". Default: all.
            partitions: The most calls to SAP at the same time, as for `read_table`.
        """
        return _call.read_texts(self._handle, object, partitions, names=names, ids=ids, languages=languages)
