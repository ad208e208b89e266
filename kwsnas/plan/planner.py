"""Makes the Plan of a Graph for a core."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Taps
from kwsnas.kernels import catalogue, common, frontend
from kwsnas.kernels.call import Call, Kernel
from kwsnas.kernels.layout import WORD, Window, frame_words, words
from kwsnas.kernels.prices import prices
from kwsnas.plan.memory import Buffer, lay_out
from kwsnas.plan.plan import LayerPlan, Placed, Plan, Style
from kwsnas.spec.cores import Core

_QUICK = Style()
# A compact plan spends a byte only where that saves this many cycles in a call.
_CYCLES_WORTH_A_BYTE = 100


def make_plan(
    graph: Graph, core: Core, style: Style = _QUICK, kernels: Sequence[Kernel] | None = None
) -> Plan:
    """Each layer gets the best of `kernels`, by default all that the core has."""
    chains: list[tuple[Call, ...]] = []
    linked: set[str] = set()
    for layer in graph.layers:
        options = list(catalogue.options(layer, kernels or catalogue.KERNELS[core]))
        if len(options) > 1:
            options.sort(key=lambda calls: sum(_burden(c, core, style, linked) for c in calls))
        chains.append((*options[0], common.rescale(layer, options[0][-1].code_offset)))
        linked.update(call.function for call in chains[-1])
    inputs, written = _buffers(graph, chains)
    # The last codes go to the start of the state, where they outlive the scratch.
    in_scratch = [buffer for buffers in written for buffer in buffers][:-1]
    ends = {"scratch": lay_out(inputs[0], in_scratch), "state": frame_words(graph.output)}

    def history(window: Window, lasts: bool) -> Placed:
        call = common.remember(window)
        placed = Placed(call, "state", ends["state"])
        if not lasts:
            placed = Placed(call, "scratch", ends["scratch"])
        ends[placed.region] += call.writes_words
        return placed

    replay = (
        history(Window(graph.features, graph.replay, Taps()), lasts=True) if graph.replay else None
    )
    layers, state_offset = [], None
    for layer, chain, buffers in zip(graph.layers, chains, written, strict=True):
        *sums, rescale = _placed(chain, buffers)
        if layer is graph.layers[-1]:
            rescale = Placed(rescale.call, "state", 0)
        window = Window.of(layer)
        remembered = None if window.is_just_the_frame else history(window, lasts=not replay)
        skip_offset = None if layer.skip is None else inputs[layer.skip].offset
        if state_words := sum(call.state_words for call in chain):
            state_offset = ends["state"]
            ends["state"] += state_words
        layers.append(LayerPlan(layer, remembered, tuple(sums), rescale, skip_offset, state_offset))
    scratch_words = max(ends["scratch"], words(frontend.scratch_bytes(graph.front_end)))
    return Plan(graph, core, style, replay, tuple(layers), ends["state"], scratch_words)


def _placed(chain: tuple[Call, ...], buffers: Iterable[Buffer]) -> Iterator[Placed]:
    offset, remaining = 0, iter(buffers)
    for call in chain:
        offset = offset if call.is_further_part else next(remaining).offset
        yield Placed(call, "scratch", offset)
        offset += call.writes_words


def _burden(call: Call, core: Core, style: Style, linked: Collection[str]) -> float:
    price = prices(core)[call.function]
    cycles = price.cycles_of(call.work)
    if not style.compact:
        return cycles
    code = 0 if call.function in linked else price.code_bytes["once"]
    size = code + call.flash_bytes(core.pointer_bytes) + WORD * call.writes_words
    return cycles + _CYCLES_WORTH_A_BYTE * size


def _buffers(
    graph: Graph, chains: Sequence[tuple[Call, ...]]
) -> tuple[list[Buffer], list[list[Buffer]]]:
    """The input of each layer, and what its calls write, with their lifetimes."""
    moment = 1
    inputs = [Buffer(frame_words(graph.features), first_use=0, last_use=moment)]
    written = []
    for layer, chain in zip(graph.layers, chains, strict=True):
        buffers: list[Buffer] = []
        for call in chain:
            if call.is_further_part:
                buffers[-1].words += call.writes_words
            else:
                buffers.append(Buffer(call.writes_words, first_use=moment, last_use=moment + 1))
                moment += 1
        if layer.skip is not None:
            inputs[layer.skip].last_use = moment - 1
        inputs.append(buffers[-1])
        written.append(buffers)
    return inputs, written
