"""Connects to the SAP system that an Airflow connection names."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

from erpl import _connection
from erpl._errors import ConfigError
from erpl._extras import require
from erpl._secrets import hides_variables

__all__ = ["connect"]

# Airflow masks a connection's password by itself, but not a keyword's, and does not know that the others hold secrets.
_SECRETS = ("passwd", "password", "mysapsso2", "x509cert", "extiddata", "saprouter", "proxy_passwd")


@hides_variables
def connect(conn_id: str, **options: Any) -> _connection.Connection:
    """`erpl.connect` with the settings of an Airflow connection. Call it inside a task.

    Its host, port, login and password are `ashost`, `gwserv`, `user` and `passwd`, and its extra holds any other
    keywords, such as `sysnr` and `client`. With the type `saps`, host and port are those of WebSocket RFC over TLS.
    The type `demo` names the built-in simulator, and any other type a system's gateway.

    Args:
        conn_id: The connection's id.
        **options: Keywords of `erpl.connect`, which beat the connection's.
    """
    get_connection, mask_secret = _airflow_functions()
    try:
        stored = get_connection(conn_id)
    except require("airflow.exceptions", "airflow").AirflowNotFoundException as error:
        raise ConfigError(
            f"Airflow has no connection {conn_id!r}. Add one, or set AIRFLOW_CONN_{conn_id.upper()} to "
            "sap://USER:password@host/?sysnr=00&client=100."
        ) from error
    scheme = stored.conn_type if stored.conn_type in ("demo", "saps") else "sap"
    host, port = ("wshost", "wsport") if scheme == "saps" else ("ashost", "gwserv")
    fields = {host: stored.host, port: stored.port, "user": stored.login, "passwd": stored.password}
    settings = [pair for pair in (*fields.items(), *stored.extra_dejson.items()) if pair[1] not in (None, "")]
    for name, value in (*settings, *options.items()):
        if name.lower() in _SECRETS and value:
            mask_secret(str(value))
    # Passed as a URL, the settings rank below the keywords, and keep the environment from naming another system.
    try:
        query = urlencode(settings, quote_via=quote, errors="surrogatepass")
        return _connection.open_connection(f"{scheme}://?{query}", options, is_generated=True)
    except ConfigError as error:
        raise ConfigError(f"Airflow connection {conn_id!r}: {error}") from None


def _airflow_functions() -> tuple[Callable[[str], Any], Callable[[str], None]]:
    """Those that get a connection and mask a secret. Airflow 3.0 moved both, and 3.1 the second again."""
    version = require("airflow", "airflow").__version__
    if version.startswith("2."):
        get_connection = require("airflow.models", "airflow").Connection.get_connection_from_secrets
        masker = "airflow.utils.log.secrets_masker"
    else:
        get_connection = require("airflow.sdk", "airflow").Connection.get
        masker = (
            "airflow.sdk.execution_time.secrets_masker" if version.startswith("3.0.") else "airflow.sdk.log"
        )
    return get_connection, require(masker, "airflow").mask_secret
