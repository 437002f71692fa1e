"""Reads and writes the log of Delta tables for the core, through the `deltalake` package."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict
from urllib.parse import unquote

import pyarrow as pa

from erpl._arguments.storage import Location
from erpl._errors import Error, ExtractError, is_retryable
from erpl._extras import require
from erpl._secrets import hides_variables

if TYPE_CHECKING:
    from deltalake import DeltaTable

# The name under which a commit records its number, as a Delta transaction.
_APPLICATION = "erpl"
# The colours and arrows in deltalake's messages.
_DECORATION = re.compile(r"\x1b\[[\d;]*m|↳")
# deltalake raises OSError or its base class for most failures, so only the text tells them apart.
_REFUSAL = re.compile(
    r"non-2xx status code:? 40[134]|Permission denied|Access is denied|Read-only file system"
)
_UNSUPPORTED = re.compile(r"(?i)unsupported:? (\w+ )?(feature|version)")


@dataclass(frozen=True)
class Snapshot:
    """See `sync::Snapshot` in the core."""

    version: int
    commit: int | None
    schema: str
    files: list[tuple[str, int]]
    has_deletion_vectors: bool


class Commit(TypedDict):
    """See `sync::Commit` in the core."""

    after: int | None
    number: int
    schema: str
    add: list[tuple[str, int, int]]
    remove: list[tuple[str, int]] | None


class DeltaLog:
    """The core calls it on its own threads. Each call opens the table afresh, with current credentials."""

    def __init__(self, location: Location) -> None:
        self._location = location

    def snapshot(self, folder: str) -> Snapshot | None:
        with self._errors("read", folder):
            if (table := self._open(folder)) is None:
                return None
            metadata = table.metadata()
            if (
                metadata.partition_columns
                or metadata.configuration.get("delta.columnMapping.mode", "none") != "none"
            ):
                raise ExtractError(
                    f"{self._location.path}/{folder} has partitions or column mapping, which erpl does not write. "
                    "Use another path, or delete that folder.",
                    retryable=False,
                )
            files = pa.table(table.get_add_actions())
            vectors = files["deletion_vector"] if "deletion_vector" in files.column_names else pa.nulls(0)
            return Snapshot(
                table.version(),
                table.transaction_version(_APPLICATION),
                table.schema().to_json(),
                list(
                    zip(map(unquote, files["path"].to_pylist()), files["size_bytes"].to_pylist(), strict=True)
                ),
                vectors.null_count < len(vectors),
            )

    @hides_variables
    def commit(self, folder: str, commit: Commit) -> int:
        with self._errors("commit to", folder):
            delta, actions = require("deltalake", "delta"), require("deltalake.transaction", "delta")
            now, schema = int(time.time() * 1000), delta.Schema.from_json(commit["schema"])
            add = [
                actions.AddAction(name, size, {}, now, True, json.dumps({"numRecords": rows}))
                for name, size, rows in commit["add"]
            ]
            # A retry would commit on top of a version that the run has not seen.
            properties = delta.CommitProperties(
                max_commit_retries=0,
                app_transactions=[delta.Transaction(_APPLICATION, commit["number"], now)],
            )
            uri, options = self._location.for_deltalake(folder)
            if commit["after"] is None:
                actions.create_table_with_add_actions(
                    uri, schema, add, storage_options=options, commit_properties=properties
                )
                return 0
            table = delta.DeltaTable(uri, version=commit["after"], storage_options=options)
            remove = [
                actions.RemoveAction(name, True, now, size, {}) for name, size in commit["remove"] or ()
            ]
            mode = "overwrite" if commit["remove"] is None else "append"
            table.create_write_transaction(add + remove, mode, schema, commit_properties=properties)
            return commit["after"] + 1

    @hides_variables
    def _open(self, folder: str) -> "DeltaTable | None":
        delta, (uri, options) = require("deltalake", "delta"), self._location.for_deltalake(folder)
        if not delta.DeltaTable.is_deltatable(uri, options):
            return None
        table: DeltaTable = delta.DeltaTable(uri, storage_options=options)
        return table

    @contextmanager
    def _errors(self, verb: str, folder: str) -> Iterator[None]:
        try:
            yield
        except Error as error:
            raise ExtractError(str(error), retryable=is_retryable(error)) from None
        # A panic in deltalake is no Exception.
        except BaseException as error:
            if "earliest available version" in str(error) and self._location.path.startswith(("az", "abfs")):
                raise ExtractError(
                    "The server does not list from an offset, which deltalake needs. If it is Azurite, set "
                    "AZURITE_BLOB_STORAGE_URL to its address, such as http://127.0.0.1:10000.",
                    retryable=False,
                ) from None
            if "Forked process detected" in str(error):
                raise ExtractError(
                    "deltalake cannot work in the fork of a process that has used it. Start this process with "
                    "multiprocessing's method 'spawn' or 'forkserver'.",
                    retryable=False,
                ) from None
            cause = " ".join(_DECORATION.sub("", self._location.redact(str(error))).split()).rstrip(".")
            advice, retryable = "Check the storage and the network, and try again", True
            if isinstance(error, PermissionError) or _REFUSAL.search(cause):
                advice, retryable = "Check the path, the credentials and their permissions", False
            elif type(error).__name__ == "DeltaProtocolError" or _UNSUPPORTED.search(cause):
                advice, retryable = "Upgrade deltalake, use another path, or delete that folder", False
            raise ExtractError(
                f"Cannot {verb} the Delta log of {self._location.path}/{folder}: {cause}. {advice}.",
                retryable=retryable,
            ) from None
