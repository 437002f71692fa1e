"""The exceptions. Their attributes live in the instance's dict, so they pickle as they are."""

from collections.abc import Iterable, Mapping
from typing import Any


class Error(Exception):
    """The base class of all errors that erpl raises. An attribute that does not apply is None.

    It is raised itself if the connection is closed, or if this machine refuses a thread or a port.

    Attributes:
        sap_key: The name of SAP's exception or short dump (a crash of the ABAP program), such as "OPTION_NOT_VALID".
        sap_message: SAP's own message.
        table: The table concerned.
        column: The column concerned.
        key: The primary key of the row concerned, as SAP's text by column.
        raw: SAP's text for the value concerned.
        ran: After a call of a function module, whether that ran. None if it may have.
        result: What the function returned all the same.
        message_type, message_class, message_number, message_variables: The ABAP message that came with a function's
            failure, such as "E", "V1", "302" and four texts.
    """

    ran: bool | None = None
    result: dict[str, Any] | None = None
    message_type: str | None = None
    message_class: str | None = None
    message_number: str | None = None
    message_variables: tuple[str, ...] | None = None

    def __init__(
        self,
        message: str = "",
        *,
        sap_key: str | None = None,
        sap_message: str | None = None,
        table: str | None = None,
        column: str | None = None,
        key: Mapping[str, str] | Iterable[tuple[str, str]] | None = None,
        raw: str | None = None,
    ) -> None:
        super().__init__(message)
        self.sap_key = sap_key
        self.sap_message = sap_message
        self.table = table
        self.column = column
        self.key = None if key is None else dict(key)
        self.raw = raw


class ConfigError(Error):
    """An argument or a setting is wrong."""


class LogonError(Error):
    """SAP refused the user, the password or the client. erpl does not retry, since that would lock the user."""


class AuthorizationError(Error):
    """The user lacks an authorization. The message names it."""


class TableNotFoundError(Error):
    """No table or view has this name."""


class ColumnNotFoundError(Error):
    """The table has no such column."""


class FilterError(Error):
    """The filter is not valid, or cannot be sent to SAP."""


class DataError(Error):
    """A value is not valid for its type, or SAP cannot deliver it whole."""


class ServerError(Error):
    """SAP declined the call, or the call crashed there. `sap_key` names the exception or short dump."""


class FunctionError(Error):
    """A function module raised an ABAP exception, which `sap_key` names, or reported a failure in RETURN."""


class CommunicationError(Error):
    """SAP could not be reached, did not answer in time, or answered in another protocol than RFC."""


class ExtractError(Error):
    """An extract or a sync is not complete, or its stored files cannot be used.

    Attributes:
        report: What is done of each table.
        retryable: Whether the same call may get further later. It is False if something must be corrected first.
    """

    def __init__(
        self,
        message: str = "",
        *,
        report: dict[str, Any] | None = None,
        retryable: bool = True,
        **details: Any,
    ) -> None:
        super().__init__(message, **details)
        self.report = {} if report is None else report
        self.retryable = retryable


def is_retryable(error: Error) -> bool:
    """Whether the same request can succeed later, with no change to it, to the user or to the stored data."""
    by_class = isinstance(error, ServerError | CommunicationError) or type(error) is Error
    return getattr(error, "retryable", by_class)


for _class in (Error, *Error.__subclasses__()):
    _class.__module__ = "erpl"
