import threading
import time

import numpy as np

from kwsnas.features import parts


def test_parts_cut_short_by_a_deadline_have_no_gap_where_another_worker_was_busy(tmp_path):
    paths = [tmp_path / "features" / f"{index:03}.safetensors" for index in range(50)]
    begun, overtaken, made = threading.Event(), threading.Event(), []

    def slowly():
        begun.set()
        overtaken.wait()
        return {"value": np.array([1])}

    def make(index):
        made.append(index)
        if index == 2:
            time.sleep(max(deadline - time.monotonic(), 0) + 0.01)
            overtaken.set()
        return {"value": np.array([index])}

    other = threading.Thread(target=parts.cached, args=(paths[1], slowly), daemon=True)
    other.start()
    begun.wait()
    deadline = time.monotonic() + 1
    found = dict(parts.each_cached(paths, make, deadline))
    assert {index: part["value"][0] for index, part in found.items()} == {0: 0, 1: 1, 2: 2}
    assert made == [0, 2]
