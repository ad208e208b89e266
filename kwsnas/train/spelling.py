"""A CTC head in training. Logs are of the network's shares: [..., steps, units and 2]."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from kwsnas.graph.softmax import LOGIT_STEP
from kwsnas.graph.spelling import Spelling
from kwsnas.train.hardware import tensor

_NEVER = -50.0
_HIGHEST_LOGIT = 100 * LOGIT_STEP


def keyword_logs(spelling: Spelling, logs: Tensor) -> Tensor:
    """[..., steps, keywords]: the decoder's scores, but for its threshold and its window.

    So speech without a transcript teaches too: it must not spell a keyword. The loop is over
    places, since the wait in one is a running total.
    """
    heard, paths = _with_blank(logs).mT, _padded(spelling.paths)
    blank, places = heard[..., -1:, :], list[Tensor]()
    for index, arriving in enumerate(heard[..., tensor(paths), :].unbind(-2)):
        waiting = blank
        if index:
            is_blank = tensor(paths[:, index, None] == spelling.units)
            waiting = torch.logaddexp(blank, arriving).masked_fill(is_blank, _NEVER)
            arriving = arriving + functional.pad(places[-1], (1, -1), value=_NEVER)
        waited = waiting.cumsum(dim=-1)
        places.append((arriving - waited).logcumsumexp(dim=-1) + waited)
    ends = [len(path) - 1 for path in spelling.paths]
    chosen = torch.stack(places, dim=-2)[
        ..., tensor(np.arange(len(ends))), tensor(np.array(ends)), :
    ]
    return chosen.mT.clamp(max=0)


def alignment_loss(spelling: Spelling, logs: Tensor, labels: NDArray[np.int64]) -> Tensor:
    """CTC's own loss, for each unit of the keywords. `logs` are [streams, slots, ...]."""
    is_keyword = labels < len(spelling.keywords)
    spoken = labels[is_keyword]
    if not len(spoken):
        return logs.new_zeros(())
    heard = _with_blank(logs[tensor(is_keyword)]).transpose(0, 1)
    return functional.ctc_loss(
        heard,
        tensor(_padded(spelling.keywords)[spoken]),
        input_lengths=[len(heard)] * len(spoken),  # type: ignore[arg-type]
        target_lengths=[len(spelling.keywords[label]) for label in spoken],  # type: ignore[arg-type]
        blank=spelling.units,
        zero_infinity=True,
    )


def range_loss(logits: Tensor) -> Tensor:
    """Left alone, the logits of a unit and of the blank both outgrow their codes, and tie."""
    return (logits.amax(dim=-1) - _HIGHEST_LOGIT).relu().square().mean()


def _with_blank(logs: Tensor) -> Tensor:
    return torch.cat([logs[..., :-2], logs[..., -2:].logsumexp(dim=-1, keepdim=True)], dim=-1)


def _padded(rows: tuple[tuple[int, ...], ...]) -> NDArray[np.int64]:
    longest = max(map(len, rows))
    return np.array([row + (0,) * (longest - len(row)) for row in rows], np.int64)
