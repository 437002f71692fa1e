"""The report of `Connection.check()`: a list of findings, for a terminal, a notebook or a program."""

import json
import platform
import textwrap
from dataclasses import asdict, dataclass
from typing import Any, Literal

import pyarrow as pa

from erpl import _core, _html
from erpl._link import Link

_WIDTH = 110
_LABELS = {"ok": "ok", "note": "note", "failed": "FAILED", "untested": "-"}
_REQUESTS = {
    "failed": "Ask your Basis team for:",
    "note": "Optionally, ask for:",
    "untested": "To test more, ask for:",
}


@dataclass(frozen=True)
class Finding:
    """One thing that was tried, or left "untested". A "note" is a limit with which reads still work."""

    topic: str
    status: Literal["ok", "note", "failed", "untested"]
    text: str
    authorization: str | None = None

    @property
    def _is_assumption(self) -> bool:
        return self.topic.startswith("assumption: ")


@dataclass(frozen=True, repr=False)
class Report:
    """What works and what is missing. It holds no password, host name or table contents."""

    findings: list[Finding]

    @property
    def ok(self) -> bool:
        """Whether nothing has failed."""
        return all(finding.status != "failed" for finding in self.findings)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        longest = max((len(finding.topic) for finding in self.findings), default=0)
        lines = []
        for finding in self.findings:
            head = f"{_LABELS[finding.status]:6}  {finding.topic:{longest}}  "
            lines += textwrap.wrap(
                finding.text,
                max(_WIDTH, len(head) + 40),
                initial_indent=head,
                subsequent_indent=" " * len(head),
            )
        return "\n".join([*lines, "", self._conclusion()])

    def _repr_html_(self) -> str:
        rows = [(_LABELS[finding.status], finding.topic, finding.text) for finding in self.findings]
        return _html.table("erpl check", (), rows, note=self._conclusion())

    @property
    def _can_read(self) -> bool:
        return all(it.status != "failed" or it._is_assumption for it in self.findings)

    def _plain(self) -> dict[str, Any]:
        return {"ok": self.ok, "findings": [asdict(finding) for finding in self.findings]}

    def _conclusion(self) -> str:
        lines = ["Ready to read, given the right to each table." if self.ok else "Not ready to read."]
        if any(it._is_assumption and it.status in ("failed", "note") for it in self.findings):
            lines += ["This system is not as erpl assumes. Please send this report to erpl's maintainers."]
        asked: list[str] = []
        for status, heading in _REQUESTS.items():
            lacking = dict.fromkeys(it.authorization for it in self.findings if it.status == status)
            if wanted := [right for right in lacking if right and right not in asked]:
                lines += [heading, *(f"  - {right}" for right in wanted)]
                asked += wanted
        return "\n".join(lines)


def _versions() -> Finding:
    """Not `platform.platform()`: the name of a kernel's build can hold that of a host."""
    python = f"{platform.python_implementation()} {platform.python_version()}"
    system = f"{platform.system()} {platform.machine()}"
    return Finding(
        "versions", "ok", f"erpl {_core.__version__}, pyarrow {pa.__version__}, {python}, {system}"
    )


def check(link: Link) -> Report:
    with link.logging() as client:
        transport, *others = (Finding(**finding) for finding in json.loads(client.check()))
    return Report([transport, _versions(), *others])
