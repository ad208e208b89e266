import shutil

import numpy as np
import pytest

from kwsnas.data import DEMO_FOLDER, DEMO_KEYWORDS, read_whole, write_wav
from kwsnas.export.folder import Export
from tests.cli.conftest import searched  # noqa: F401
from tests.commands import kwsnas_json
from tests.example.bench import Bench


@pytest.fixture(scope="session")
def bench(searched, tmp_path_factory, tool):  # noqa: F811
    """A copy of the trained export, audio with its keywords, and what `detect` hears in that."""
    tool("make")
    folder = tmp_path_factory.mktemp("example")
    export = Export(shutil.copytree(searched / "fw", folder / "my export"))
    front_end = export.graph.front_end
    rate, block = (
        front_end.sample_rate_hz,
        export.manifest.record.block_hops * front_end.hop_samples,
    )
    clips = [
        sorted((DEMO_FOLDER / word).iterdir())[take]
        for take in (0, 9, 20)
        for word in DEMO_KEYWORDS
    ]
    pause = np.zeros(rate // 2, np.int16)
    speech = np.concatenate([part for clip in clips for part in (pause, read_whole(clip, rate))])
    pcm = (speech / 2 + np.random.default_rng(0).normal(0, 3, len(speech))).round().astype(np.int16)
    # A port fills up its last block, and would so hear a little more silence than `detect`.
    pcm = pcm[(len(pcm) + len(pause)) % block :]
    wav = folder / 'it\'s 5$, "naïve".wav'
    write_wav(wav, pcm, rate)
    heard = kwsnas_json("detect", export.folder, wav)
    events = [(event["sample"], event["score"], event["label"]) for event in heard]
    assert len(events) >= 3
    return Bench(export, rate, block, pcm, wav, events)
