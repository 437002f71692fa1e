"""The report of `Connection.check()`: a list of findings, for a terminal, a notebook or a program."""

import json
import textwrap
from dataclasses import asdict, dataclass
from typing import Any, Literal

from erpl import _html
from erpl._link import Link

_WIDTH = 100


@dataclass(frozen=True)
class Finding:
    """One thing that was tried. A "note" is a limit with which reads still work."""

    topic: str
    status: Literal["ok", "note", "failed"]
    text: str
    authorization: str | None = None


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
            head = f"{_label(finding):6}  {finding.topic:{longest}}  "
            lines += textwrap.wrap(
                finding.text,
                max(_WIDTH, len(head) + 40),
                initial_indent=head,
                subsequent_indent=" " * len(head),
            )
        return "\n".join([*lines, "", self._conclusion()])

    def _repr_html_(self) -> str:
        rows = [(_label(finding), finding.topic, finding.text) for finding in self.findings]
        return _html.table("erpl check", (), rows, note=self._conclusion())

    def _plain(self) -> dict[str, Any]:
        return {"ok": self.ok, "findings": [asdict(finding) for finding in self.findings]}

    def _conclusion(self) -> str:
        lines = ["Ready to read, given the right to each table." if self.ok else "Not ready to read."]
        for status, heading in [("failed", "Ask your Basis team for:"), ("note", "Optionally, ask for:")]:
            wanted = [
                f"  - {it.authorization}" for it in self.findings if it.authorization and it.status == status
            ]
            lines += [heading, *wanted] if wanted else []
        return "\n".join(lines)


def _label(finding: Finding) -> str:
    return "FAILED" if finding.status == "failed" else finding.status


def check(link: Link) -> Report:
    with link.logging() as client:
        return Report([Finding(**finding) for finding in json.loads(client.check())])
