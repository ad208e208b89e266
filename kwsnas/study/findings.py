"""What holds a study back, as plain values."""

from typing import Literal, NamedTuple

Verdict = Literal["binds", "may bind", "is tight", "has room"]
"""From the strongest evidence to the weakest. One that is only tight shows little to gain."""


class Difference(NamedTuple):
    """In accuracy or miss rate, with its 95% interval. A gain is above zero for either."""

    gain: float
    low: float
    high: float

    @property
    def is_sure(self) -> bool:
        return self.low > 0 or self.high < 0

    def size(self) -> str:
        if round(self.gain, 3) == 0:
            return "as good"
        return f"{100 * abs(self.gain):.1f} points {'better' if self.gain >= 0 else 'worse'}"

    def in_words(self) -> str:
        """Such as `1.8 points worse (0.5 to 3.1)`."""
        low, high = sorted(end * (100 if self.gain >= 0 else -100) for end in (self.low, self.high))
        doubt = "" if self.is_sure else ", so it may be chance"
        return f"{self.size()} ({low:z.1f} to {high:z.1f}{doubt})"


class LimitFinding(NamedTuple):
    title: str
    verdict: Verdict
    load: float
    """The share of it that the best candidate uses."""
    use: str
    """The same in its units."""
    gist: str
    """The strongest of the evidence, in a short sentence."""
    evidence: tuple[str, ...]


class ChoiceFinding(NamedTuple):
    """One value of a choice, such as int4, beside the commonest."""

    value: str
    trained: int
    on_front: int
    pairs: tuple[tuple[int, int], ...] = ()
    """Trials that are alike but for the choice: one with this value, one with the commonest."""
    difference: Difference | None = None
    """None with too few pairs."""
    quality: str = ""
    costs: str = ""


class Findings(NamedTuple):
    headline: str
    limits: tuple[LimitFinding, ...]
    """The one that binds most comes first."""
    choices: tuple[tuple[str, tuple[ChoiceFinding, ...]], ...]
    """By the choice's title. The commonest value comes first."""
    caveats: tuple[str, ...]
