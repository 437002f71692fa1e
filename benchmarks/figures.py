"""A measured figure, and its target. A suite is a module with `measure(quick) -> Iterator[Figure]`."""

from dataclasses import dataclass

MIB = 2**20


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    @property
    def is_met(self) -> bool | None:
        if self.at_least is None and self.at_most is None:
            return None
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def __str__(self) -> str:
        bounds = [
            f"{sign} {bound:g}"
            for sign, bound in ((">=", self.at_least), ("<=", self.at_most))
            if bound is not None
        ]
        verdict = {None: "", True: "met", False: "MISSED"}[self.is_met]
        value = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return f"{self.name:76} {value:>8}  {', '.join(bounds):16} {verdict:6}  {self.note}".rstrip()
