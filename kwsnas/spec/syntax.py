"""YAML text to plain values, and the line and the cause where that fails."""

import re

import yaml

from kwsnas.errors import InputError

_MOST_VALUES = 100_000
_DEEPEST = 40
_TAG = "tag:yaml.org,2002:"
_INDENTATION = "Check the indentation and the colon, here and in the line above."
_ADVICE = {
    "mapping values are not allowed": f"{_INDENTATION} Quote any text that holds a colon.",
    "did not find expected key": _INDENTATION,
    "did not find expected '-'": _INDENTATION,
    "could not find expected ':'": "A key needs a colon and a space after it.",
    "found character that cannot": "Remove that sign, or quote the text.",
    "did not find expected ','": "Check the commas, and that each bracket is closed.",
}


class _Loader(yaml.CSafeLoader):
    """Reads plain words by YAML 1.2's rules: 1e3 is a number, 010 is ten, and `no` is a word."""

    def construct_yaml_int(self, node: yaml.ScalarNode) -> int:
        text = node.value.lower()
        return int(text, 0 if "x" in text or "o" in text else 10)


_Loader.yaml_implicit_resolvers = {}
_DIGITS = "[0-9]+(?:_[0-9]+)*"
for _kind, _pattern in {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": f"[-+]?{_DIGITS}|0[xX][0-9a-fA-F]+(?:_[0-9a-fA-F]+)*|0o[0-7]+",
    "float": rf"[-+]?(?:{_DIGITS}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(f"(?:{_pattern})$"), None)
_Loader.add_constructor(_TAG + "int", _Loader.construct_yaml_int)


def parse(content: bytes, source: str) -> object:
    """Its one document, as plain lists, dictionaries, text and numbers."""
    try:
        _check_structure(content)
        return yaml.load(content, _Loader)
    except InputError as error:
        raise InputError(f"{source}, {error}") from None
    except yaml.reader.ReaderError:
        raise InputError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{source}, {_syntax_problem(error, content)}") from None
    except (ValueError, KeyError, AttributeError) as error:
        # PyYAML lets these through when a value contradicts its tag, as in `!!int many`.
        raise InputError(f"{source} holds a value that cannot be read: {error}.") from None


def _check_structure(content: bytes) -> None:
    """Refuses keys that mislead, and whatever would be huge once built, from the events."""
    values = 0
    anchor_sizes: dict[str, int] = {}
    opened: list[_Collection] = []
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            closed = opened.pop()
            if closed.anchor:
                anchor_sizes[closed.anchor] = values - closed.values_before
        if not isinstance(event, yaml.NodeEvent):
            continue
        if opened:
            opened[-1].add(event)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append(_Collection(event, values))
        if isinstance(event, yaml.AliasEvent):
            if any(event.anchor == collection.anchor for collection in opened):
                raise _refusal(event, f"*{event.anchor} contains itself")
            values += anchor_sizes.get(str(event.anchor), 0)
        values += 1
        if values > _MOST_VALUES:
            raise _refusal(event, f"the file expands to more than {_MOST_VALUES:,} values")
        if len(opened) > _DEEPEST:
            raise _refusal(event, f"values are nested more than {_DEEPEST} deep")


class _Collection:
    """A list or mapping that the parser is inside."""

    def __init__(self, start: yaml.CollectionStartEvent, values_before: int) -> None:
        self.anchor = start.anchor
        self.values_before = values_before
        self._is_mapping = isinstance(start, yaml.MappingStartEvent)
        self._is_in_braces = self._is_mapping and start.flow_style
        self._children: list[str | None] = []
        self._key_lines: dict[str, int] = {}

    def add(self, event: yaml.NodeEvent) -> None:
        text = event.value if isinstance(event, yaml.ScalarEvent) else None
        self._children.append(text)
        if not self._is_mapping or text is None:
            return
        if len(self._children) % 2:
            if text in self._key_lines:
                first = self._key_lines[text]
                raise _refusal(event, f"{text!r} is given twice, first on line {first}")
            self._key_lines[text] = _line(event)
        elif self._is_in_braces and not text:
            self._check_lone_key(event)

    def _check_lone_key(self, event: yaml.Event) -> None:
        """YAML takes the 5 of {a: 2,5} for a key without a value, and so the whole of {a:2}."""
        *before, key, _ = self._children
        if key and ":" in key:
            raise _refusal(event, f"{key!r} needs a space after its colon")
        if key and key[0].isdigit() and before:
            raise _refusal(
                event,
                f"{before[-2]}: inside {{ }}, the comma before {key!r} ends the value. Write a "
                "decimal point, no comma in thousands, and [ ] around a list",
            )


def _line(event: yaml.Event) -> int:
    assert event.start_mark
    return event.start_mark.line + 1


def _refusal(event: yaml.Event, problem: str) -> InputError:
    return InputError(f"line {_line(event)}: {problem}.")


def _syntax_problem(error: yaml.MarkedYAMLError, content: bytes) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    # A key without its colon is only noticed on the next line.
    if error.context_mark and "simple key" in str(error.context):
        line = error.context_mark.line + 1
    lines = [text.decode(errors="replace") for text in content.splitlines()[:line]]
    for number, text in enumerate(lines, 1):
        if ":\N{NO-BREAK SPACE}" in text:
            return f"line {number}: a no-break space follows the colon. Type a plain space."
    text = "".join(lines[line - 1 :])
    if re.match(r" *\t", text):
        return f"line {line}: it is indented with a tab. YAML needs spaces."
    problem = error.problem
    if error.context_mark and error.context_mark.line + 1 != line:
        problem = f"{problem} ({error.context}, from line {error.context_mark.line + 1})"
    quote = [f"The line reads {text[:100]!r}."] if text else []
    advice = [advice for start, advice in _ADVICE.items() if str(problem).startswith(start)]
    return " ".join([f"line {line}: {problem}.", *quote, *advice])
