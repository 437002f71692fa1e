"""Amazon S3, and other vendors' servers with its API."""

import os
import re
from importlib import import_module
from importlib.util import find_spec

from erpl._errors import ConfigError
from erpl._extras import MissingExtraError
from erpl._storage.cloud import Cloud, SignIn, no_metadata
from erpl._storage.credentials import Credential, Credentials, vendor_library
from erpl._storage.options import OptionNames, Options

_KEYS = SignIn(("aws_access_key_id", "aws_secret_access_key"), ("aws_session_token",))
_PROFILE = SignIn(("aws_profile",))
_ROLES = (
    SignIn(
        ("aws_web_identity_token_file", "aws_role_arn"),
        ("aws_role_session_name", "aws_endpoint_url_sts"),
        by_variables=False,
    ),
    SignIn(("aws_container_credentials_relative_uri",), by_variables=False, uses_metadata=True),
    SignIn(
        ("aws_container_credentials_full_uri", "aws_container_authorization_token_file"),
        by_variables=False,
        uses_metadata=True,
    ),
    SignIn((), ("aws_metadata_endpoint", "aws_imdsv1_fallback"), by_variables=False, uses_metadata=True),
)
_SET_KEYS = "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"


class S3(Cloud):
    names = OptionNames(
        "s3",
        "aws_",
        dict.fromkeys(("profile", "profile_name", "aws_default_profile"), "aws_profile")
        | {
            "region_name": "aws_region",
            "key": "access_key_id",
            "secret": "secret_access_key",
            "anon": "skip_signature",
        },
        """access_key_id secret_access_key session_token region default_region endpoint endpoint_url profile
        virtual_hosted_style_request s3_express unsigned_payload checksum_algorithm request_payer role_arn
        role_session_name web_identity_token_file server_side_encryption sse_kms_key_id sse_bucket_key_enabled
        sse_customer_key_base64 conditional_put copy_if_not_exists disable_tagging disable_bulk_delete""",
    )
    sign_ins = (SignIn(("aws_skip_signature",)), _KEYS, _PROFILE, *_ROLES)

    def __init__(self, given: Options, bucket: str, account: tuple[str, str] | None) -> None:
        self._bucket, variables = bucket, self.names.from_environment()
        if given.get("aws_conditional_put", "etag") != "etag":
            raise ConfigError("erpl needs conditional writes. Leave conditional_put out of storage_options.")
        sign_in = self._merge(_folded(given), _folded(variables))
        if sign_in in (None, _PROFILE) and len(variables.keys() & _KEYS.required) == 1:
            raise ConfigError(f"Only one half of an AWS key is set. Unset it, or {_SET_KEYS}.")
        self._check_endpoint("aws_endpoint", given, sign_in)
        if sign_in is None and self._has_role_without_botocore(variables):
            self.options |= {name: variables[name] for way in _ROLES for name in way.names & variables.keys()}
        elif sign_in in (None, _PROFILE):
            self.credentials = botocore = _Botocore(self.options.pop("aws_profile", None))
            self.options = Options(botocore.profile_options() | self.options)
            if self._check_endpoint("aws_endpoint", given, sign_in):
                botocore.disable_metadata(self.options["aws_endpoint"])
        if not re.fullmatch(r"[\w.-]+", self.options.setdefault("aws_region", "us-east-1"), re.ASCII):
            raise ConfigError("The AWS region is a name such as eu-central-1.")
        self.options["aws_conditional_put"] = "etag"

    def _has_role_without_botocore(self, variables: Options) -> bool:
        """`object_store` can itself get the role of a pod, a container or an instance."""
        if "aws_endpoint" in self.options or _has_botocore():
            return False
        has_instance = os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "true"
        return any(variables.keys() >= set(way.required) for way in _ROLES if way.required or has_instance)

    def for_deltalake(self) -> Options:
        # These two make it start AWS's SDK, which asks the metadata service. So does the lack of an endpoint.
        for variable in os.environ.keys() & {"AWS_FORCE_CREDENTIAL_LOAD", "AWS_S3_LOCKING_PROVIDER"}:
            raise ConfigError(f"{variable} makes deltalake look for credentials of its own. Unset it.")
        defaults = ("aws_skip_signature", "aws_virtual_hosted_style_request", "aws_s3_allow_unsafe_rename")
        options = Options(dict.fromkeys((*defaults, "allow_http"), "false") | self.options)
        options["aws_endpoint_url_s3"] = options.setdefault("aws_endpoint", self._default_endpoint())
        options["aws_default_region"] = options["aws_region"]
        if self.credentials:
            current = self.credentials.current()
            options |= {"aws_access_key_id": current.key_id or "", "aws_secret_access_key": current.secret}
            options |= {"aws_session_token": current.session_token} if current.session_token else {}
        if "aws_session_token" in map(self.names.canonical, os.environ):
            options.setdefault("aws_session_token", "")
        return options

    def _default_endpoint(self) -> str:
        """The one that `object_store` chooses."""
        bucket, region = self._bucket, self.options["aws_region"]
        is_virtual = self.options.is_on("aws_virtual_hosted_style_request")
        if self.options.is_on("aws_s3_express"):
            raise ConfigError("erpl cannot keep a Delta table in S3 Express. Use a general purpose bucket.")
        return f"https://{bucket + '.' if is_virtual else ''}s3.{region}.amazonaws.com"


def _has_botocore() -> bool:
    """One before 1.31, which cannot tell a profile's endpoint, counts as absent."""
    return bool(find_spec("botocore")) and hasattr(
        import_module("botocore.configprovider"), "ConfiguredEndpointProvider"
    )


def _folded(options: Options) -> Options:
    """Leaves one name for the endpoint and one for the region, so that no variable outranks an option."""
    if endpoint := options.pop("aws_endpoint_url_s3", None):
        options["aws_endpoint"] = endpoint
    if region := options.pop("aws_default_region", None):
        options.setdefault("aws_region", region)
    return options


class _Botocore(Credentials):
    cloud = "S3"
    advice = f"Sign in with `aws sso login`, name a profile, or {_SET_KEYS}."

    def __init__(self, profile: str | None) -> None:
        super().__init__()
        self._session = vendor_library("botocore.session", "aws", _SET_KEYS).Session(profile=profile)
        if not _has_botocore():
            raise MissingExtraError(
                "To find the cloud's credentials, erpl needs botocore 1.31 or later. Install it with: "
                f"pip install 'erpl-arrow[aws]'. Or {_SET_KEYS}."
            )
        from botocore.exceptions import ConnectionError, HTTPClientError

        self._transient = (ConnectionError, HTTPClientError)
        self._providers = self._call(lambda: self._session.get_component("credential_provider"))
        self._metadata = [self._providers.get_provider(name) for name in ("container-role", "iam-role")]
        if profile:
            # A profile without credentials is a mistake, and must not turn into the machine's role.
            for provider in self._metadata:
                self._providers.remove(provider.METHOD)

    def profile_options(self) -> dict[str, str]:
        from botocore.configprovider import ConfiguredEndpointProvider

        def read() -> dict[str, str]:
            session = self._session
            endpoints = ConfiguredEndpointProvider(session.full_config, session.get_scoped_config(), "s3", {})
            is_ignored = session.get_config_variable("ignore_configured_endpoint_urls")
            region, endpoint = session.get_config_variable("region"), not is_ignored and endpoints.provide()
            return {name: it for name, it in (("aws_region", region), ("aws_endpoint", endpoint)) if it}

        return self._call(read)

    def disable_metadata(self, endpoint: str) -> None:
        """Removing the providers would not do, since a profile's `credential_source` reaches them too."""
        self.advice = f"{no_metadata(endpoint)} {self.advice}"
        for provider in self._metadata:
            provider.load = lambda: None

    def _fetch(self) -> Credential:
        if (found := self._session.get_credentials()) is None:
            raise LookupError("botocore found none")
        frozen = found.get_frozen_credentials()
        return Credential(frozen.secret_key, frozen.access_key, frozen.token or None)
