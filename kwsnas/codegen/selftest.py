"""The self-test's sources. Its audio and checksum mirror firmware/board/selftest.c."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from kwsnas.codegen.library import Library
from kwsnas.codegen.templates import firmware_file, render
from kwsnas.graph.model import Trace


def selftest_files(library: Library) -> dict[str, str]:
    graph = library.model.graph
    samples = graph.sample_of_step(2)
    if not graph.replay:
        samples = max(samples, graph.reach_hops * graph.front_end.hop_samples)
    blocks = -(-(samples + graph.delay_samples) // library.block_samples)
    startup = "startup_linux.c" if library.plan.core.is_64_bit else "startup.c"
    sources = {name: name for name in ("board.h", "known_results.h", "selftest.c")}
    sources["startup.c"] = startup
    files = {f"board/{name}": firmware_file(f"board/{own}") for name, own in sources.items()}
    header = render("selftest.h", blocks=blocks, checksum=_checksum(library, blocks))
    return files | {"board/selftest.h": header}


def known_audio(samples: int) -> NDArray[np.int16]:
    index = np.arange(samples, dtype=np.uint32)
    sawtooth = (index * index * np.uint32(9001)) >> 17
    hashed = index * np.uint32(2654435761)
    noise = ((hashed ^ (hashed >> 15)) * np.uint32(2246822519)) >> 20
    level = (index >> 10) & 7
    audio: NDArray[np.int16] = (((sawtooth + noise).astype(np.int64) - 18432) >> level).astype(
        np.int16
    )
    return audio


def results_by_block(trace: Trace, block_samples: int, blocks: range) -> NDArray[np.int16]:
    """The score and the logit of each label, after each of these blocks."""
    ends = [(block + 1) * block_samples for block in blocks]
    scores = trace.scores_after(ends)
    return np.stack([scores, trace.logits_after(ends)[:, : scores.shape[1]]], axis=-1)


def checksum_of(values: Iterable[int]) -> int:
    checksum = 0
    for value in values:
        checksum = (checksum ^ value) * 16777619 % 2**32
    return checksum


def _checksum(library: Library, blocks: int) -> int:
    model, size = library.model, library.block_samples
    trace = model.reference(known_audio(blocks * size))
    values = list(model.detector.thresholds)
    for block, result in enumerate(results_by_block(trace, size, range(blocks))):
        for event in trace.events:
            if block * size < event.sample <= (block + 1) * size:
                values += [event.label, event.sample]
        values += result.reshape(-1).tolist()
    return checksum_of(values)
