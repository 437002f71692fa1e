"""Google Cloud Storage."""

import json
import math
import os
from contextlib import suppress
from datetime import UTC
from pathlib import Path
from typing import Any

from erpl._errors import ConfigError
from erpl._storage.cloud import Cloud, SignIn, no_metadata
from erpl._storage.credentials import Credential, Credentials, vendor_library
from erpl._storage.options import OptionNames, Options

_KEY, _KEY_FILE = "google_service_account_key", "google_service_account"
_TOKEN, _DEFAULT_FILE = "google_bearer_token", "google_application_credentials"
_ENDPOINT = "google_base_url"
_SET_KEY = "name a key file as service_account in storage_options"
# The types of credential file that `object_store` reads. The others can refer to a metadata service.
_SELF_CONTAINED = ("service_account", "authorized_user")


class Gcs(Cloud):
    names = OptionNames(
        "gs",
        "google_",
        {"anon": "skip_signature", "token": _TOKEN, "endpoint": _ENDPOINT, "endpoint_url": _ENDPOINT},
        "service_account service_account_path service_account_key application_credentials bearer_token base_url",
    )
    sign_ins = (
        SignIn(("google_skip_signature",)),
        SignIn((_TOKEN,)),
        SignIn((_KEY,)),
        SignIn((_KEY_FILE,)),
        SignIn((_DEFAULT_FILE,), by_variables=False),
    )

    def __init__(self, given: Options, bucket: str, account: tuple[str, str] | None) -> None:
        sign_in = self._merge(given, self.names.from_environment())
        is_custom = self._check_endpoint(_ENDPOINT, given, sign_in)
        if _KEY in self.options and not _json_object(self.options[_KEY]):
            raise ConfigError(
                f"service_account_key is the JSON text of a key file. Pass that, or {_SET_KEY}."
            )
        for name in self.options.keys() & {_KEY_FILE, _DEFAULT_FILE}:
            self.options[name] = os.path.abspath(os.path.expanduser(self.options[name]))
            # The value is not shown, since it may be the key itself.
            if not _json_file(self.options[name]):
                raise ConfigError(f"{name} does not name a readable JSON file. Check the path.")
        if sign_in is None:
            file = os.environ.get("GOOGLE_APPLICATION_CREDENTIALS", "")
            if is_custom and _json_file(file).get("type") not in _SELF_CONTAINED:
                raise ConfigError(
                    f"{no_metadata(self.options[_ENDPOINT])} Set GOOGLE_APPLICATION_CREDENTIALS to the file of a "
                    f"service account or a user, or {_SET_KEY}."
                )
            self.credentials = _GoogleAuth()

    def for_deltalake(self) -> Options:
        """`deltalake` takes no token for Google. It gets the file of credentials, and renews tokens itself."""
        options = Options({"google_skip_signature": "false", "allow_http": "false"} | self.options)
        if _TOKEN in options:
            raise ConfigError(f"deltalake takes no bearer token for Google. Leave it out, or {_SET_KEY}.")
        if options.is_on("google_skip_signature"):
            # A key that needs no token keeps it from looking for other credentials.
            no_key = dict.fromkeys(("private_key", "private_key_id", "client_email"), "")
            options[_KEY] = json.dumps(no_key | {"disable_oauth": True})
        if isinstance(self.credentials, _GoogleAuth) and (file := self.credentials.file()):
            if _json_file(file).get("type") not in _SELF_CONTAINED:
                raise ConfigError(
                    f"deltalake reads only the credentials of a service account or a user, and {file} holds others. "
                    f"Sign in with `gcloud auth application-default login`, or {_SET_KEY}."
                )
            options[_DEFAULT_FILE] = file
        return options


def _json_object(text: str | bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(content := json.loads(text), dict):
            return content
    return {}


def _json_file(path: str) -> dict[str, Any]:
    with suppress(OSError):
        return _json_object(Path(path).read_bytes())
    return {}


class _GoogleAuth(Credentials):
    cloud = "Google Cloud Storage"
    advice = f"Sign in with `gcloud auth application-default login`, or {_SET_KEY}."

    def __init__(self) -> None:
        super().__init__()
        self._request = vendor_library("google.auth.transport.requests", "gcp", _SET_KEY).Request()
        import google.auth.exceptions

        self._transient = (google.auth.exceptions.TransportError,)
        # Impersonation and workload identity federation accept no narrower scope.
        scopes = ["https://www.googleapis.com/auth/cloud-platform"]
        self._found: Any = self._call(lambda: google.auth.default(scopes, self._request)[0])

    def file(self) -> str | None:
        """Where google-auth has found the credentials. `None` if they are the machine's own."""
        from google.auth import _cloud_sdk, compute_engine

        if isinstance(self._found, compute_engine.Credentials):
            return None
        of_gcloud: Any = _cloud_sdk.get_application_default_credentials_path
        return os.path.abspath(os.environ.get("GOOGLE_APPLICATION_CREDENTIALS") or of_gcloud())

    def _fetch(self) -> Credential:
        self._found.refresh(self._request)
        expiry = self._found.expiry
        return Credential(
            self._found.token, expires=expiry.replace(tzinfo=UTC).timestamp() if expiry else math.inf
        )
