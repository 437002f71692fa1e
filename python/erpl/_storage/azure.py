"""Azure Blob Storage, with or without the hierarchical namespace of Data Lake Storage."""

import os
import re

from erpl._errors import ConfigError
from erpl._storage.cloud import Cloud, SignIn, no_metadata
from erpl._storage.credentials import Credential, Credentials, vendor_library
from erpl._storage.options import OptionNames, Options

SAS = "azure_storage_sas_key"
_ACCOUNT, _ENDPOINT = "azure_storage_account_name", "azure_storage_endpoint"
_KEY, _TOKEN = "azure_storage_account_key", "azure_storage_token"
_CLIENT, _TENANT = "azure_storage_client_id", "azure_storage_tenant_id"
_CONNECTION_STRING, _EMULATOR = "azure_storage_connection_string", "azure_storage_use_emulator"
_FABRIC = ("token_service_url", "workload_host", "session_token", "cluster_identifier")
_SET_KEY = "give an account_key or a sas_token"


class Azure(Cloud):
    names = OptionNames(
        "az",
        "azure_",
        {
            "anon": "skip_signature",
            "azure_storage_account": _ACCOUNT,
            "azure_storage_key": _KEY,
            "connection_string": _CONNECTION_STRING,
            "endpoint_url": _ENDPOINT,
        },
        """account_name account_key access_key sas_token sas_key bearer_token token client_id client_secret tenant_id
        authority_host federated_token_file endpoint use_emulator use_azure_cli use_fabric_endpoint msi_endpoint
        msi_resource_id object_id disable_tagging encryption_key storage_account_name storage_account_key
        storage_sas_token storage_sas_key storage_token storage_endpoint storage_connection_string
        storage_client_id storage_client_secret storage_tenant_id storage_use_emulator""",
    )
    sign_ins = (
        SignIn(("azure_skip_signature",)),
        SignIn((_TOKEN,)),
        SignIn((_KEY,)),
        SignIn((SAS,)),
        SignIn((_CLIENT, _TENANT, "azure_storage_client_secret")),
        SignIn((_CLIENT, _TENANT, "azure_federated_token_file")),
        SignIn(("azure_use_azure_cli",)),
        SignIn(tuple(f"azure_fabric_{name}" for name in _FABRIC), (_TOKEN,)),
        SignIn(
            (),
            (_CLIENT, "azure_object_id", "azure_msi_resource_id", "azure_msi_endpoint"),
            by_variables=False,
            uses_metadata=True,
        ),
    )

    def __init__(self, given: Options, bucket: str, account: tuple[str, str] | None) -> None:
        environment = self.names.from_environment()
        given, variables = _expanded(given), _expanded(Options(environment))
        name, domain = account or (given.get(_ACCOUNT), None)
        if name and given.setdefault(_ACCOUNT, name) != name:
            raise ConfigError(f"The path names the account {name}, and storage_options another. Keep one.")
        if name and variables.get(_ACCOUNT, name) != name:
            for of_another_account in (_KEY, SAS, _ENDPOINT):
                variables.pop(of_another_account, None)
        sign_in = self._merge(given, variables)
        # The server that the environment's connection string names gets no credentials but that string's.
        from_string = variables.keys() - environment.keys() - given.keys()
        if sign_in and not sign_in.names & from_string and from_string & {_ENDPOINT, _EMULATOR}:
            for option in from_string:
                self.options.pop(option, None)
        if self.options.is_on(_EMULATOR):
            self._check_emulator(sign_in)
            return
        if not re.fullmatch(r"[\w-]+", self.options.get(_ACCOUNT, ""), re.ASCII):
            raise ConfigError(
                "Name the storage account: in the path, as in abfss://container@account.dfs.core.windows.net/folder, "
                "as account_name in storage_options, or in AZURE_STORAGE_ACCOUNT_NAME."
            )
        is_custom = self._check_endpoint(_ENDPOINT, given, sign_in)
        usual = (
            "fabric.microsoft.com" if self.options.is_on("azure_use_fabric_endpoint") else "core.windows.net"
        )
        self.options.setdefault(_ENDPOINT, f"https://{self.options[_ACCOUNT]}.blob.{domain or usual}")
        if sign_in is None:
            self.credentials = _AzureIdentity(self.options, is_custom)

    def _check_emulator(self, sign_in: SignIn | None) -> None:
        """For Azurite, `object_store` would ignore an endpoint, and all credentials but these."""
        if _ENDPOINT in self.options or (sign_in and not sign_in.names <= {_KEY, _TOKEN, SAS}):
            raise ConfigError(
                "use_emulator takes its address from AZURITE_BLOB_STORAGE_URL, and signs in with a key or a token. "
                "Leave it out to use an endpoint or other credentials."
            )

    def for_deltalake(self) -> Options:
        defaults = dict.fromkeys((_EMULATOR, "azure_skip_signature", "allow_http"), "false")
        options = Options(defaults | self.options)
        if self.credentials:
            options[_TOKEN] = self.credentials.current().secret
        # Azurite cannot list from an offset, which deltalake works around only if it knows that this is Azurite.
        azurite = os.environ.get("AZURITE_BLOB_STORAGE_URL", "http://127.0.0.1:10000").rstrip("/")
        is_azurite = options.get(_ENDPOINT, "").rstrip("/") == f"{azurite}/{options.get(_ACCOUNT)}"
        if is_azurite and options.keys() & {_KEY, _TOKEN, SAS}:
            options[_EMULATOR] = "true"
        if _KEY in self.names.from_environment() and not options.keys() & {_KEY, _TOKEN}:
            raise ConfigError(
                "deltalake would prefer the account key in the environment to the credentials that were given. "
                "Unset that variable, usually AZURE_STORAGE_ACCOUNT_KEY."
            )
        return options


def _expanded(options: Options) -> Options:
    """Replaces a connection string with the options that it stands for."""
    if (text := options.pop(_CONNECTION_STRING, None)) is None:
        return options
    pairs = (part.partition("=") for part in text.split(";"))
    fields = {name.strip().lower(): value.strip() for name, _, value in pairs}
    account, suffix = fields.get("accountname"), fields.get("endpointsuffix", "core.windows.net")
    endpoint = fields.get("blobendpoint", "").rstrip("/")
    if usual := re.fullmatch(r"https://(\w+)\.blob\.([\w.]+)", endpoint):
        account = account or usual[1]
    elif not endpoint and suffix != "core.windows.net":
        endpoint = f"https://{account}.blob.{suffix}"
    found = {_ACCOUNT: account, _ENDPOINT: endpoint, _KEY: fields.get("accountkey")}
    found[SAS] = fields.get("sharedaccesssignature")
    found[_EMULATOR] = fields.get("usedevelopmentstorage", "").lower()
    if not (found[_KEY] or found[SAS] or found[_EMULATOR]):
        raise ConfigError(
            "The Azure connection string has neither AccountKey nor SharedAccessSignature. Copy it again."
        )
    return Options({name: value for name, value in found.items() if value} | options)


class _AzureIdentity(Credentials):
    cloud = "Azure"
    advice = f"Sign in with `az login`, or {_SET_KEY}."

    def __init__(self, options: Options, has_custom_endpoint: bool) -> None:
        super().__init__()
        identity = vendor_library("azure.identity", "azure", _SET_KEY)
        from azure.core.exceptions import ServiceRequestError, ServiceResponseError

        self._transient = (ServiceRequestError, ServiceResponseError)
        keywords: dict[str, object] = {"authority": options.get("azure_storage_authority_host")}
        if has_custom_endpoint:
            self.advice = f"{no_metadata(options[_ENDPOINT])} {self.advice}"
            keywords["exclude_managed_identity_credential"] = True
        self._chain = self._call(lambda: identity.DefaultAzureCredential(**keywords))

    def _fetch(self) -> Credential:
        token = self._chain.get_token("https://storage.azure.com/.default")
        return Credential(token.token, expires=token.expires_on)
