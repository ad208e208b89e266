"""The C file that holds a network's weights and calls its kernels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kwsnas.codegen.templates import render
from kwsnas.errors import JobError
from kwsnas.graph.operator import Parameters
from kwsnas.graph.scaling import check_integers
from kwsnas.kernels.call import Call, Table, Trained
from kwsnas.kernels.layout import WORD, words
from kwsnas.plan import LayerPlan, Placed, Plan

_UINT16_MAX = 2**16 - 1


class _Array(NamedTuple):
    name: str
    c_type: str
    count_of_values: int
    text: str


class _Description(NamedTuple):
    name: str
    struct: str
    tables: list[_Array]
    in_sram: bool
    text: str


def network_source(plan: Plan, parameters: Sequence[Parameters]) -> str:
    for layer, values in zip(plan.graph.layers, parameters, strict=True):
        check_integers(layer, values)
    names, descriptions = {}, []
    for prefix, placed, values in _steps(plan, parameters):
        in_sram = prefix in plan.style.in_sram
        kind = placed.call.struct.removeprefix("kws_").removesuffix("_t")
        names[id(placed)] = f"{prefix}_{kind}{placed.call.reads_from or ''}"
        descriptions.append(_describe(names[id(placed)], placed.call, values, in_sram))
    return render(
        "kws_network.c",
        plan=plan,
        descriptions=descriptions,
        sram_tables=[table for each in descriptions if each.in_sram for table in each.tables],
        name=lambda placed: names[id(placed)],
        place=_place,
        arguments=_arguments,
    )


def _place(placed: Placed) -> str:
    return f"{placed.region} + {placed.offset}"


def _arguments(layer: LayerPlan, step: Placed, source: Placed | None) -> str:
    start = f" + {step.call.reads_from}" if step.call.reads_from else ""
    spelled = {
        "input": (_place(source) if source else "frame") + start,
        "output": _place(step),
        "skip": f"scratch + {layer.skip_offset}",
        "state": f"state + {layer.state_offset}",
    }
    return ", ".join(spelled[name] for name in step.call.arguments)


def _steps(
    plan: Plan, parameters: Sequence[Parameters]
) -> Iterator[tuple[str, Placed, Parameters]]:
    if plan.replay:
        yield "window", plan.replay, {}
    for planned, values in zip(plan.layers, parameters, strict=True):
        for placed in planned.steps:
            yield planned.layer.name, placed, values


def _describe(name: str, call: Call, parameters: Parameters, in_sram: bool) -> _Description:
    tables, lines = [], []
    for field, content in call.fields.items():
        if isinstance(content, Table):
            tables.append(_array(f"{name}_{field}", content, parameters))
            value = f"kws_network_tables.{tables[-1].name}" if in_sram else tables[-1].name
        elif isinstance(content, Trained):
            value = str(parameters[content.name].item())
        elif content > _UINT16_MAX:
            raise JobError(f"{name} is too large for the kernels: its {field} is {content:,}.")
        else:
            value = str(content)
        lines.append(f".{field} = {value},")
    return _Description(name, call.struct, tables, in_sram, "\n".join(lines))


def _array(name: str, table: Table, parameters: Parameters) -> _Array:
    values = table.values(parameters).reshape(table.count).tolist()
    spelled = [f"0x{v:08X}," if table.dtype is np.uint32 else f"{v}," for v in values]
    in_a_line = 8 if np.dtype(table.dtype).itemsize == 4 else 16
    lines = (
        " ".join(spelled[start : start + in_a_line]) for start in range(0, len(values), in_a_line)
    )
    dtype = np.dtype(table.dtype)
    whole_words = WORD * words(table.size) // dtype.itemsize
    return _Array(name, f"{dtype.name}_t", whole_words, "\n".join(lines))
