import numpy as np

from benchmarks.made_up_study import CANDIDATE, MODEL
from kwsnas.search.head_start import with_parent
from kwsnas.search.job import Job
from kwsnas.space.candidate import Candidate
from kwsnas.study import store
from tests.study.samples import record, settings


def test_a_variant_starts_from_the_best_whole_network_that_was_trained_afresh(tmp_path):
    def variant(**choices):
        return Candidate.model_validate(CANDIDATE.model_dump() | choices)

    with store.writing(tmp_path, settings()) as study:
        for trial, accuracy, fields in [
            (0, 0.90, {}),
            (1, 0.92, {"candidate": variant(energy_gate=True)}),
            (2, 0.99, {"candidate": variant(sparsity={"share": 0.5})}),
            (3, 0.99, {"candidate": variant(sparsity={"channels": 0.5})}),
            (4, 0.99, {"parent": 0}),
            (9, 0.99, {"candidate": variant(quantization={"weights": "int4"}, energy_gate=True)}),
            (10, 0.99, {"candidate": variant(distillation={"weight": 1})}),
            (5, 0.99, {"training_steps": 49}),
            (6, 0.99, {"candidate": CANDIDATE.adapted(classes=7)}),
        ]:
            made = record(trial, accuracy, **{"training_steps": 100} | fields)
            study.save(made, MODEL.parameters, {"stem.weight": np.full(2, trial, np.float32)})
        study.save(record(7, 0.99, training_steps=100), MODEL.parameters)  # as in format 1

    def parent(candidate, steps=100):
        job = with_parent(Job(8, candidate, study.settings.target, 0, steps, 9, True), study)
        start = job.start
        return start.graph and (start.parent, start.floats["stem.weight"][0], job.steps)

    assert parent(variant(sparsity={"share": 0.7})) == (1, 1, 50)
    assert parent(variant(quantization={"weights": "int4"})) == (9, 9, 50)
    # Never from an earlier run of itself, however that was spelled.
    assert parent(variant(energy_gate=True, sparsity={"pattern": "singles"})) == (0, 0, 50)
    for steps in (24, 201):
        assert parent(variant(sparsity={"share": 0.7}), steps) is None
