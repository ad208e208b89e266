"""The grammar of a space's tree: a list is a choice, unless it is a network's blocks."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from typing import Any

from kwsnas.errors import InputError
from kwsnas.families.family import MAX_BLOCKS
from kwsnas.spec.keys import Steps, dotted
from kwsnas.spec.mistakes import Mistake, mistyped

Choose = Callable[[str, Sequence[Any]], int]
"""Given a choice's dotted name and its options, the index of one."""

FEWEST_IN_SEQUENCE = {"blocks": 1, "convolutions": 0}
DEPTH = "depth"


def drawn(node: Any, name: str, choose: Choose) -> Any:
    if _is_sequence(name.split(".")):
        if isinstance(node, dict):
            node = [_block_of(node)] * drawn(node[DEPTH], f"{name}.{DEPTH}", choose)
        return [drawn(block, f"{name}.{number}", choose) for number, block in enumerate(node, 1)]
    if isinstance(node, list):
        index = choose(name, node) if len(node) > 1 else 0
        # Each branch has choices of its own, so it needs names of its own.
        return drawn(node[index], f"{name}[{index}]" if len(node) > 1 else name, choose)
    if isinstance(node, dict):
        prefix = name and f"{name}."
        return {key: drawn(child, f"{prefix}{key}", choose) for key, child in node.items()}
    return node


def options(node: Any) -> list[Any]:
    return [one for each in node for one in options(each)] if isinstance(node, list) else [node]


def choices_in(node: Any, path: Steps = ()) -> Iterator[tuple[Steps, list[Any]]]:
    """Each list that leaves a choice, before those inside it."""
    if isinstance(node, list):
        if len(node) > 1 and not _is_sequence(path):
            yield path, node
        for index, child in enumerate(node):
            yield from choices_in(child, (*path, index))
    elif isinstance(node, dict):
        for key, child in node.items():
            yield from choices_in(child, (*path, key))


def every_value(node: Any, path: Steps = ()) -> list[Any]:
    """A few draws that between them hold each option of each choice."""
    if isinstance(node, list) and "spellings" in path[-2:-1]:
        raise InputError(f"{dotted(path)} should be units with spaces between them.")
    if node == [] and _is_sequence(path):
        return [[]]
    if node == []:
        raise InputError(f"{dotted(path)} is an empty list, which leaves no choice.")
    if _is_sequence(path) and isinstance(node, dict):
        depths = _depths(node, path)
        blocks = _every_mapping(_block_of(node), path)
        pairs = _side_by_side([[depth for depth in depths if depth] or [0], blocks])
        return [[block] * depth for depth, block in pairs] + [[]] * (0 in depths)
    if isinstance(node, list):
        values = [every_value(child, (*path, index)) for index, child in enumerate(node)]
        if _is_sequence(path):
            return list(map(list, _side_by_side(values)))
        return [value for each in values for value in each]
    return _every_mapping(node, path) if isinstance(node, dict) else [node]


def as_written(steps: Sequence[Any], value: Any, node: Any, path: Steps = ()) -> Steps:
    """Where the tree has what lies at `steps` in `value`, which is one of `every_value`."""
    if not steps or not isinstance(node, list | dict):
        return path
    if isinstance(node, list) and not _is_sequence(path):
        index = next(n for n, each in enumerate(node) if value in every_value(each, (*path, n)))
        return as_written(steps, value, node[index], (*path, index))
    step, *rest = steps
    if isinstance(node, dict) and isinstance(value, list):  # one mapping gave all the blocks
        return as_written(rest, value[step], node, path)
    return as_written(rest, value[step], node[step], (*path, step))


def _every_mapping(node: dict[str, Any], path: Steps) -> list[dict[str, Any]]:
    values = [every_value(child, (*path, key)) for key, child in node.items()]
    return [dict(zip(node, row, strict=True)) for row in _side_by_side(values)] if node else [{}]


def _depths(node: dict[str, Any], path: Steps) -> list[int]:
    if DEPTH not in node and (problem := mistyped(DEPTH, node)):
        raise InputError(str(Mistake(path, problem)))
    depths, fewest = every_value(node.get(DEPTH), (*path, DEPTH)), FEWEST_IN_SEQUENCE[str(path[-1])]
    if any(type(n) is not int or not fewest <= n <= MAX_BLOCKS for n in depths):
        raise InputError(
            f"{dotted((*path, DEPTH))} should give the number of {path[-1]}, from {fewest} to "
            f"{MAX_BLOCKS}, or a list of such numbers."
        )
    return depths


def _block_of(sequence: dict[str, Any]) -> dict[str, Any]:
    return {key: child for key, child in sequence.items() if key != DEPTH}


def _is_sequence(path: Sequence[int | str]) -> bool:
    return bool(path) and path[-1] in FEWEST_IN_SEQUENCE and str(path[0]).startswith("network")


def _side_by_side(columns: list[list[Any]]) -> Iterator[tuple[Any, ...]]:
    return islice(zip(*map(cycle, columns), strict=False), max(map(len, columns)))
