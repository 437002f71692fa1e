"""`storage_options` and the environment's variables, checked, and under the names that `object_store` prefers."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from erpl import _core
from erpl._errors import ConfigError

# For each option that holds a secret, the variable that can give it instead.
SECRET_VARIABLES = {
    "aws_secret_access_key": "AWS_SECRET_ACCESS_KEY",
    "aws_session_token": "AWS_SESSION_TOKEN",
    "aws_sse_customer_key_base64": "AWS_SSE_CUSTOMER_KEY_BASE64",
    "azure_storage_account_key": "AZURE_STORAGE_ACCOUNT_KEY",
    "azure_storage_client_secret": "AZURE_CLIENT_SECRET",
    "azure_storage_connection_string": "AZURE_STORAGE_CONNECTION_STRING",
    "azure_storage_encryption_key": "AZURE_STORAGE_ENCRYPTION_KEY",
    "azure_storage_sas_key": "AZURE_STORAGE_SAS_TOKEN",
    "azure_storage_token": "AZURE_STORAGE_TOKEN",
    "azure_fabric_session_token": "AZURE_FABRIC_SESSION_TOKEN",
    "google_bearer_token": "GOOGLE_BEARER_TOKEN",
    "google_service_account_key": "GOOGLE_SERVICE_ACCOUNT_KEY",
}
_OWN = ("aws_profile", "azure_storage_connection_string")
# `object_store` would take it, but it usually names a server of Azure OpenAI.
_FOREIGN_VARIABLE = "AZURE_ENDPOINT"
_IN_THE_PATH = "The path names the bucket or container."
_NO_LOCKING = "erpl always uses conditional writes, which need no other lock."
_REFUSED = {
    "aws_bucket": _IN_THE_PATH,
    "azure_container_name": _IN_THE_PATH,
    "google_bucket": _IN_THE_PATH,
    "aws_s3_allow_unsafe_rename": _NO_LOCKING,
    "aws_s3_locking_provider": _NO_LOCKING,
    "azure_credential_type": "The other keys say which credentials to use.",
}
_COMMON_NAMES = """
    allow_http allow_invalid_certificates connect_timeout default_content_type disable_system_certificates
    http1_only http2_only max_retries pool_idle_timeout pool_max_idle_per_host proxy_ca_certificate
    proxy_excludes proxy_url read_timeout retry_timeout skip_signature timeout user_agent
"""
_SWITCH = re.compile(r"allow_http|\w+_(skip_signature|use_\w+|s3_express|virtual_hosted_style_request)")
_TRUE, _FALSE = ("1", "true", "on", "yes", "y"), ("0", "false", "off", "no", "n")
_MULTILINE = ("google_service_account_key", "proxy_ca_certificate")


class Options(dict[str, str]):
    """Its `repr` leaves out the values, since tracebacks can show the variables of any frame that holds it."""

    def __repr__(self) -> str:
        return f"<storage options: {', '.join(self)}>"

    def is_on(self, name: str) -> bool:
        return self.get(name) == "true"

    def secrets(self) -> list[str]:
        found = [value for name, value in self.items() if name in SECRET_VARIABLES]
        found += re.findall(r"(?:^|[?&])sig=([^&]+)", self.get("azure_storage_sas_key", ""))
        found += re.findall(r"^(?:\w+://)?[^:/]*:(?!//)(.*)@", self.get("proxy_url", ""))
        return found


@dataclass(frozen=True)
class OptionNames:
    """The names that one cloud's options go by."""

    scheme: str
    prefix: str
    # Names that other tools use, and `object_store` does not.
    aliases: Mapping[str, str]
    # What to suggest for a misspelt name, separated by spaces. Each may also take the prefix.
    usual: str

    def canonical(self, name: str) -> str | None:
        name = name.strip().lower()
        name = self.aliases.get(name, name)
        if name in _OWN:
            return name if name.startswith(self.prefix) else None
        return _core.storage_option_name(self.scheme, name) if name.isascii() else None

    def given(self, storage_options: Mapping[object, object]) -> Options:
        options = Options()
        for key, value in storage_options.items():
            name = self._known(key)
            # That is how botocore's long-lived keys come.
            if name == "aws_session_token" and value in (None, ""):
                continue
            text = _text(name, value, f"storage_options[{key!r}]")
            if options.setdefault(name, text) != text:
                raise ConfigError(f"storage_options gives {name} twice, under two names. Remove {key!r}.")
        return options

    def from_environment(self) -> Options:
        options = Options()
        for variable, value in sorted(os.environ.items()):
            name = self.canonical(variable) if variable.startswith(self.prefix.upper()) else None
            if name and name not in _REFUSED and variable != _FOREIGN_VARIABLE and value.strip():
                options[name] = _text(name, value, variable)
        return options

    def _known(self, key: object) -> str:
        # A key and its value may have changed places.
        if not isinstance(key, str) or not re.fullmatch(r"\s*[A-Za-z][\w.-]{0,47}\s*", key, re.ASCII):
            raise ConfigError("A key of storage_options is no name. It is not shown, in case it is a secret.")
        name = self.canonical(key)
        if reason := _REFUSED.get(name or key.lower()):
            raise ConfigError(f"storage_options cannot take {key!r}. {reason} Leave it out.")
        if name is None:
            import difflib

            usual = (self.usual + _COMMON_NAMES).split()
            names = [*usual, *(self.prefix + name for name in usual), *self.aliases]
            near = difflib.get_close_matches(key.lower(), filter(self.canonical, names), 1, cutoff=0.7)
            advice = (
                f"The nearest is {near[0]!r}" if near else "It takes the keys of the library object_store"
            )
            raise ConfigError(f"storage_options has no key {key!r} for {self.scheme}://. {advice}.")
        return name


def _text(name: str, value: object, source: str) -> str:
    """The value as `object_store` reads it. No error shows it."""
    if not isinstance(value, str | int | os.PathLike):
        raise ConfigError(f"{source} is a text, a whole number or a bool, not {type(value).__name__}.")
    text = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value).strip()
    if not text:
        raise ConfigError(f"{source} is empty. Give it a value, or leave it out.")
    is_printable = ("".join(text.split()) if name in _MULTILINE else text).isprintable()
    is_in_a_header = name == "aws_access_key_id" or (name in SECRET_VARIABLES and name not in _MULTILINE)
    if not is_printable or (is_in_a_header and not text.isascii()):
        raise ConfigError(
            f"{source} holds a control character, or another that it cannot have. Set it again."
        )
    if isinstance(value, bool) or _SWITCH.fullmatch(name):
        if text.lower() not in _TRUE + _FALSE:
            raise ConfigError(f"{source} is true or false.")
        return str(text.lower() in _TRUE).lower()
    if name == "max_retries" and not re.fullmatch("[0-9]{1,6}", text):
        raise ConfigError(f"{source} is a whole number, such as 8.")
    if name == "retry_timeout":
        if (seconds := _core.parse_duration(text)) is None or seconds > 86_400:
            raise ConfigError(f"{source} is a span of at most a day, such as '90s' or '5m'.")
        return f"{math.ceil(seconds)}s"
    if name.endswith(("timeout", "_interval")) and not re.fullmatch(r"0|[0-9].*[A-Za-z]", text):
        raise ConfigError(f"{source} is a span with a unit, such as '30s'.")
    return text
