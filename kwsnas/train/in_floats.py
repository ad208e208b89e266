"""The accuracy of a network before quantization, which shows what the integers cost."""

from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from kwsnas.data import Clips
from kwsnas.evaluate.clips import answer, staged
from kwsnas.features.extract import extract
from kwsnas.graph.detector import SCORE_MAX
from kwsnas.train.network import Network

_CLIPS_A_BATCH = 32


def float_accuracy(network: Network, clips: Clips) -> float:
    return float(np.mean(float_answers(network, clips) == clips.labels))


@torch.no_grad()
def float_answers(network: Network, clips: Clips) -> NDArray[np.int64]:
    graph, answers = network.graph, []
    remaining = staged(clips, graph)
    while batch := list(islice(remaining, _CLIPS_A_BATCH)):
        features = [torch.from_numpy(extract(graph.front_end, pcm)) for pcm, _ in batch]
        codes = torch.nn.utils.rnn.pad_sequence(features, batch_first=True)
        codes = functional.pad(codes, (0, 0, 0, graph.first_step_hops))
        if graph.replay:
            windows = codes.unfold(1, graph.replay.count, graph.replay.stride).transpose(2, 3)
            logits = torch.stack([network(each)[:, 0] for each in windows])
        else:
            logits = network(codes)
        recent = functional.pad(logits.softmax(dim=-1), (0, 0, graph.smoothing_steps - 1, 0))
        scores = SCORE_MAX * recent.unfold(1, graph.smoothing_steps, 1).mean(dim=-1).numpy()
        if graph.spelling:
            scores = graph.spelling.decoded(scores.astype(np.int16))
        for run, (_, scored) in zip(scores, batch, strict=True):
            answers.append(
                answer(run[graph.steps_within(scored.start) : graph.steps_within(scored.stop)])
            )
    return np.array(answers, np.int64)
