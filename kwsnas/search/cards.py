"""Graphics cards: how much room they have, and how workers share them."""

_BYTES_A_TRIAL = 2_000_000_000
# Ray counts resources in steps of this.
_STEPS_A_CARD = 10_000


def free_bytes() -> list[int]:
    """Of each card that torch can use. Ask in a process that then ends, and so frees them."""
    from kwsnas.train import hardware

    return hardware.free_bytes_by_card()


def shares(workers: int, cards: int, bytes_a_card: int) -> list[float]:
    """Each worker's fraction of a card, the largest first; 0 where the cards' memory is full.

    Ray fills one card before it begins the next, so the fractions on each card add up to it.
    """
    on_cards = min(workers, cards * (bytes_a_card // _BYTES_A_TRIAL))
    crowds = [(on_cards + card) // cards for card in range(cards)]
    fractions = [_STEPS_A_CARD // crowd / _STEPS_A_CARD for crowd in crowds for _ in range(crowd)]
    return fractions + [0.0] * (workers - on_cards)
