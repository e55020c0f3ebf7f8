"""A protocol is all that two rows must share before they may be compared."""

from dataclasses import astuple, dataclass

from harness.digest import digest


@dataclass(frozen=True)
class Protocol:
    task: str
    #: "" where all its judges are shipped, since those are the same in any preset.
    preset: str
    split: str
    limit: int | None
    #: The fingerprint of the text that its judges depend on.
    data: str
    metrics: tuple[str, ...]
    #: A standard's name, or else a hash of the metrics' code, settings, models and precision.
    judges: str

    @property
    def key(self) -> str:
        return digest(astuple(self))

    @property
    def standard(self) -> str:
        return self.judges if "/" in self.judges else ""

    @property
    def is_trial(self) -> bool:
        return self.preset == "smoke" or self.split != "test" or self.limit is not None

    def differences(self, other: Protocol) -> list[str]:
        """Words for a file name, which say how this protocol is not `other`."""
        words = {
            "preset": self.preset or self.standard.replace(self.task, "standard") or "unsigned",
            "split": self.split,
            "limit": f"limit-{self.limit}" if self.limit else "full",
            "data": f"data-{self.data[:6]}",
            "metrics": "-".join(["metrics", *self.metrics])
            if len(self.metrics) <= 3
            else f"{len(self.metrics)}-metrics",
        }
        return [word for name, word in words.items() if getattr(self, name) != getattr(other, name)]
