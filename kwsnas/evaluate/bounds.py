"""How far a count can be trusted, at 95%."""

import math

import scipy


def share_between(share: float, total: int) -> tuple[float, float]:
    """Clopper and Pearson's interval."""
    count = round(share * total)
    low = scipy.special.betaincinv(count, total - count + 1, 0.025) if count else 0
    high = scipy.special.betaincinv(count + 1, total - count, 0.975) if count < total else 1
    return float(low), float(high)


def difference_between(
    one: tuple[float, float, float], other: tuple[float, float, float]
) -> tuple[float, float]:
    """Newcombe's interval for one share less another, each given as (share, low, high).

    It takes the two as independent, and so errs wide.
    """
    difference = one[0] - other[0]
    down = math.hypot(one[0] - one[1], other[2] - other[0])
    return difference - down, difference + math.hypot(one[2] - one[0], other[0] - other[1])


def most_per_hour(count: int, hours: float) -> float:
    """One-sided, for events that come at random."""
    return float(scipy.special.gammaincinv(count + 1, 0.95) / hours)


def hours_to_show(per_hour: float) -> float:
    """The least audio in which no event at all supports that rate."""
    return most_per_hour(0, 1) / per_hour
