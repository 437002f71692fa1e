"""The report of `Connection.check()`: a list of findings, for a terminal, a notebook or a program."""

import textwrap
from dataclasses import asdict, dataclass
from typing import Any, Literal

from erpl._display import html

_WIDTH = 110
_LABELS = {"ok": "ok", "note": "note", "failed": "FAILED", "untested": "-"}


@dataclass(frozen=True)
class Finding:
    """One thing that was checked.

    Attributes:
        topic: What was checked, such as "logon" or "table DD02L".
        status: "ok", "failed", "untested", or "note" for a limit with which reads still work.
        text: What was found.
        authorization: What to ask the Basis team for, if the user lacks it.
    """

    topic: str
    status: Literal["ok", "note", "failed", "untested"]
    text: str
    authorization: str | None = None


@dataclass(frozen=True, repr=False)
class Report:
    """What works and what is missing. It holds no password, host name or table contents.

    Attributes:
        findings: Everything that was checked, in order.
        ok: Whether nothing has failed. The report itself is true or false accordingly.
    """

    findings: list[Finding]
    ok: bool
    _conclusion: str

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
        return "\n".join([*lines, "", self._conclusion])

    def _repr_html_(self) -> str:
        rows = [(_LABELS[finding.status], finding.topic, finding.text) for finding in self.findings]
        return html.table("erpl check", (), rows, note=self._conclusion)

    def _plain(self) -> dict[str, Any]:
        return {"ok": self.ok, "findings": [asdict(finding) for finding in self.findings]}
