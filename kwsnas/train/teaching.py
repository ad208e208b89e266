"""The loss of distillation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True)
class Teaching:
    answers: NDArray[np.float32]
    """A teacher's, as `StreamLessons.answers` gives them, for the first streams of the pool."""
    weight: float
    temperature: float

    def blended(
        self, losses: Tensor, answers: Tensor, rows: NDArray[np.int64], usable: NDArray[np.bool_]
    ) -> Tensor:
        """Mixes into each slot's loss how far its answers are from the teacher's."""
        known = losses.new_tensor(usable & (rows < len(self.answers))[:, None])
        taught = answers.new_tensor(self.answers[rows.clip(max=len(self.answers) - 1)])
        theirs, ours = ((each / self.temperature).log_softmax(dim=-1) for each in (taught, answers))
        distance = self.temperature**2 * (theirs.exp() * (theirs - ours)).sum(dim=-1)
        return losses.lerp(distance, self.weight * known)
