import numpy as np
import pytest

from kwsnas import folders
from kwsnas.data import parcels
from kwsnas.data.dataset import Clips, Dataset, Excerpt, Part, Store

SAMPLES = np.arange(1, 1001, dtype=np.int16)
SPANS = {"train": [(0, 300), (200, 450)], "test": [(450, 700)], "validation": [(700, 1000)]}


@pytest.fixture
def shipment(tmp_path, monkeypatch):
    """Of one recording that all splits share. The cache is then the receiver's."""
    SAMPLES.tofile(tmp_path / "talk.8000.pcm")
    store, no_clips = Store(tmp_path / "talk.8000.pcm"), Clips.of([])
    parts = {
        split: Part(no_clips, no_clips, [Excerpt(store, *span) for span in spans])
        for split, spans in SPANS.items()
    }
    monkeypatch.setenv(folders.CACHE_VARIABLE, str(tmp_path / "receiver"))
    monkeypatch.setattr(parcels, "PIECE_BYTES", 256)
    return parcels.Shipment({8000: Dataset((), 8000, "", parts, [])})


def test_each_sample_is_sent_once_and_none_of_the_test_split(shipment):
    [parcel] = shipment.parcels
    pieces = [b"".join(content for _, content in piece) for piece in shipment.pieces(parcel)]
    assert b"".join(pieces) == SAMPLES[:450].tobytes() + SAMPLES[700:].tobytes()
    assert max(map(len, pieces)) == 256


def test_a_parcel_is_held_only_once_it_is_whole(shipment):
    [parcel] = shipment.parcels
    arrival = parcels.Arrival(parcel)
    for piece in shipment.pieces(parcel):
        arrival.add(piece)
    assert parcels.held(parcel) is None
    arrival.finish()
    received = parcels.unpacked(shipment.datasets[8000], [parcel])
    assert {excerpt.store.path for excerpt in received.excerpts()} == {parcels.held(parcel)}
    for split in "train", "validation":
        expected = [SAMPLES[start:stop].tolist() for start, stop in SPANS[split]]
        assert [pcm.tolist() for pcm in received.speech(split)] == expected
