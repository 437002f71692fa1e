"""What the clouds share: how options and variables are merged, and how one way to sign in is chosen."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from erpl import _core
from erpl._errors import ConfigError
from erpl._storage.credentials import Credentials
from erpl._storage.options import OptionNames, Options

_RETRIES = {"max_retries": "8", "retry_timeout": "120s"}


@dataclass(frozen=True)
class SignIn:
    """The options that make up one way to sign in."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    # Whether variables alone can select it. If not, the vendor's library reads those variables.
    by_variables: bool = True
    uses_metadata: bool = False

    @property
    def names(self) -> set[str]:
        return {*self.required, *self.optional}


class Cloud(ABC):
    """The settings for one bucket.

    Credentials come from one place: from `storage_options`, or else from the variables, or else from the vendor's
    library. The variables may complete a way to sign in that the options begin, but never add a second.
    """

    names: ClassVar[OptionNames]
    sign_ins: ClassVar[tuple[SignIn, ...]]

    # With these two, `object_store` needs nothing from the environment.
    options: Options
    credentials: Credentials | None = None

    @abstractmethod
    def __init__(self, given: Options, bucket: str, account: tuple[str, str] | None) -> None: ...

    @abstractmethod
    def for_deltalake(self) -> Options:
        """The options with current credentials.

        `deltalake` fills what they leave out from the environment, so they also set what is only a default.
        """

    def _merge(self, given: Options, variables: Options) -> SignIn | None:
        """Sets `options`, and returns the way to sign in that they hold."""
        credential_names = {name for way in self.sign_ins for name in way.names}
        # A switch that is off selects nothing, but overrides its variable.
        both = {name: value for name, value in (variables | given).items() if value != "false"}
        chosen = self._choose(credential_names & given.keys() & both.keys(), set(both))
        unused = credential_names - (chosen.names if chosen else set())
        if chosen and chosen.required and given.keys() >= set(chosen.required):
            # Such as the session token of other keys.
            unused |= set(chosen.optional) - given.keys()
        merged = _RETRIES | variables | given
        self.options = Options({name: value for name, value in merged.items() if name not in unused})
        return chosen

    def _choose(self, given: set[str], available: set[str]) -> SignIn | None:
        if not given:
            return next(
                (it for it in self.sign_ins if it.by_variables and available >= set(it.required)), None
            )
        fitting = [way for way in self.sign_ins if given <= way.names]
        for way in fitting:
            if available >= set(way.required):
                return way
        listed = ", ".join(sorted(given))
        if not fitting:
            raise ConfigError(f"storage_options mixes several ways to sign in: {listed}. Keep one.")
        missing = " and ".join(name for name in fitting[0].required if name not in available)
        raise ConfigError(
            f"storage_options has {listed}, but lacks {missing}. Add that, or set its variable."
        )

    def _check_endpoint(self, name: str, given: Options, sign_in: SignIn | None) -> bool:
        """Returns whether the option `name` sets a custom endpoint. One with http:// needs no `allow_http`."""
        if name not in self.options:
            return False
        endpoint = self.options[name] = self.options[name].rstrip("/")
        if not _core.is_storage_endpoint(endpoint):
            raise ConfigError(
                f"The endpoint ({name}) must be http:// or https://, a host, and perhaps a port and a path. "
                "It cannot hold a password or a query."
            )
        is_plain = endpoint.lower().startswith("http:")
        if is_plain and given.get("allow_http") == "false":
            raise ConfigError(f"{endpoint} is not encrypted, and allow_http is false. Use https://.")
        if sign_in and sign_in.uses_metadata:
            raise ConfigError(f"{no_metadata(endpoint)} Give it keys of its own.")
        self.options["allow_http"] = str(is_plain).lower()
        return True


def no_metadata(endpoint: str) -> str:
    return f"With the custom endpoint {endpoint}, erpl does not ask a metadata service for credentials."
