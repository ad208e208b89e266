"""Every C function that a Plan runs or links, with the counts that price it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from kwsnas.kernels import frontend, gate
from kwsnas.plan.plan import Plan

Stage = Literal["front end", "network", "runtime"]
Counts = Mapping[str, float]

_BUFFERING = (
    "kws_frontend_feed",
    "kws_frontend_append",
    "kws_frontend_frame",
    "kws_frontend_slide",
)


class Work(NamedTuple):
    stage: Stage
    part: str
    function: str
    counts: Counts
    every_hops: int
    """The function does `counts` once in this many front-end frames."""
    in_quiet: bool = False
    """Whether it is also done while an energy gate is shut."""


def work_of(plan: Plan) -> Iterator[Work]:
    graph = plan.graph
    for function, counts in frontend.work(graph.front_end).items():
        yield Work("front end", "front end", function, counts, 1, function in _BUFFERING)
    if graph.energy_gate:
        for function, counts in gate.work(graph.front_end).items():
            yield Work("front end", "energy gate", function, counts, 1, in_quiet=True)
    yield from _network_work(plan)
    labels, step = graph.output.channels, graph.step_hops
    yield Work("runtime", "detector", "kws_push", {"frames": 1}, 1, in_quiet=True)
    yield Work("runtime", "detector", "kws_push", {"steps": 1}, step)
    scoring = {"calls": 1, "labels": labels, "older_scores": labels * (graph.smoothing_steps - 1)}
    yield Work("runtime", "detector", "kws_score", scoring, step)
    deciding = {"calls": 1, "keywords": graph.labels - 2}
    if graph.spelling:
        following = deciding | {"places": graph.spelling.places}
        yield Work("runtime", "detector", "kws_spell", following, step)
    yield Work("runtime", "detector", "kws_decide", deciding, step)


def _network_work(plan: Plan) -> Iterator[Work]:
    graph, step = plan.graph, plan.graph.step_hops
    caller = "kws_network_advance" if plan.replay else "kws_network_step"

    def repeated(part: str, function: str, counts: Counts, times_a_step: int) -> Work:
        if plan.replay:
            return Work("network", part, function, _times(counts, times_a_step), step)
        return Work("network", part, function, counts, step // times_a_step)

    yield Work("network", "code", "kws_network_step", {"frames": 1}, 1)
    if plan.replay:
        yield Work("network", "window", "kws_remember", plan.replay.call.work, 1)
        frames = graph.frames_per_step[0] + sum(count for _, count in plan.flushes)
        yield repeated("code", "kws_network_step", {"replayed": 1}, frames)
        yield repeated("code", caller, {"frames": 1}, frames)
    for index, planned in enumerate(plan.layers):
        name, (inputs, outputs) = planned.layer.name, graph.frames_per_step[index : index + 2]
        if planned.history:
            inputs += planned.layer.operator.time.after
            yield repeated(name, "kws_remember", planned.history.call.work, inputs)
            yield repeated("code", caller, {"calls_made": 1}, inputs)
            if plan.replay:
                forgetting = {"calls": 1, "words": planned.history.call.writes_words}
                yield repeated(name, "kws_forget", forgetting, 1)
        for placed in (*planned.sums, planned.rescale):
            yield repeated(name, placed.call.function, placed.call.work, outputs)
        yield repeated("code", caller, {"calls_made": len(planned.sums) + 1}, outputs)


def _times(counts: Counts, factor: int) -> Counts:
    return {name: count * factor for name, count in counts.items()}


def call_chains(plan: Plan) -> list[tuple[str, ...]]:
    """Every path of calls from the public interface to a leaf."""
    step = ("kws_push", "kws_network_step")
    layers = (*step, "kws_network_advance") if plan.replay else step
    chains = [(*layers, name) for name in dict.fromkeys(call.function for call in plan.calls)]
    chains += [("kws_push", "kws_score"), ("kws_push", "kws_decide")]
    chains += [("kws_scores",), ("kws_set_threshold",), ("kws_init", "kws_network_reset")]
    if plan.replay or plan.histories:
        chains.append(("kws_init", "kws_network_reset", "kws_forget"))
    for chain in frontend.call_chains(plan.graph.front_end):
        chains.append(("kws_init" if chain[0] == "kws_frontend_reset" else "kws_push", *chain))
    if plan.graph.spelling:
        chains.append(("kws_push", "kws_spell"))
    if plan.graph.energy_gate:
        chains.append(("kws_push", *gate.CALL_CHAIN))
    return chains


def texts(plan: Plan) -> dict[str, Counts]:
    """Each linked function, with the counts in which its size is linear."""
    linked: dict[str, Counts] = {name: {"once": 1} for chain in call_chains(plan) for name in chain}
    histories = len(plan.histories)
    layers = {"once": 1, "calls": len(plan.calls), "histories": histories}
    linked["kws_network_reset"] = {"once": 1, "histories": 1 if plan.replay else histories}
    if plan.replay:
        linked["kws_network_advance"] = layers
        linked["kws_network_step"] = {"replay": 1, "resets": histories, "loops": len(plan.flushes)}
    else:
        linked["kws_network_step"] = layers
    if plan.graph.energy_gate:
        linked["kws_frontend_frame"] = linked["kws_frontend_reset"] = {"once": 1, "gate": 1}
    return linked


def stages(plan: Plan) -> dict[str, Stage]:
    """The stage that each linked function belongs to."""
    return stages_of(texts(plan), work_of(plan))


def stages_of(linked: Iterable[str], work: Iterable[Work]) -> dict[str, Stage]:
    known = {each.function: each.stage for each in work}
    known |= {"kws_frontend_reset": "front end", "kws_network_reset": "network"}
    return {
        name: known.get(name, "network" if name == "kws_forget" else "runtime") for name in linked
    }


def network_functions(plan: Plan) -> tuple[str, ...]:
    return tuple(name for name, stage in stages(plan).items() if stage == "network")
