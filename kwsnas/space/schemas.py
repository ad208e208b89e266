"""The JSON Schemas of the three kinds of file, with all that their readers take."""

from kwsnas.families.family import MAX_BLOCKS
from kwsnas.space.candidate import Candidate
from kwsnas.space.choices import DEPTH, FEWEST_IN_SEQUENCE
from kwsnas.space.notation import dimension_of
from kwsnas.spec.kinds import WORDS, Kind
from kwsnas.spec.profile import HardwareProfile
from kwsnas.spec.schema import Schema, definition, schema_of, text_of
from kwsnas.spec.units import NUMBER

_ABOUT_SPACES = "A design in which any value may be a list of choices."
_ABOUT_DEPTH = "How many there are. Each makes its own choices from the other keys."


def json_schema(kind: Kind) -> Schema:
    """For an editor. It checks keys, types, ranges and units, but not how values go together."""
    schema = schema_of(HardwareProfile if kind == "profile" else Candidate, f"kwsnas {WORDS[kind]}")
    if kind == "profile":
        return schema
    for section in schema["definitions"].values():
        for key, value in section.get("properties", {}).items():
            if (dimension := dimension_of(key)) is not NUMBER:
                number = value.get("anyOf", [value])[0]  # the other is null
                number |= text_of(dimension) | {"type": number["type"]}
    return schema if kind == "design" else _with_choices(schema) | {"description": _ABOUT_SPACES}


def _with_choices(schema: Schema) -> Schema:
    sections = [schema, *schema["definitions"].values()]
    for section in sections:
        for key, value in section.get("properties", {}).items():
            section["properties"][key] = value if key in FEWEST_IN_SEQUENCE else _choice(value)
        if "$ref" in (named := section.get("additionalProperties") or {}):
            section["additionalProperties"] = _choice(named)
    # Only now do the blocks, which these copy, have their choices.
    for section in sections:
        for key in FEWEST_IN_SEQUENCE.keys() & section.get("properties", {}):
            section["properties"][key] = _sequence(section["properties"][key], key, schema)
    return schema


def _choice(value: Schema) -> Schema:
    """The value, or a list of such."""
    one = {key: each for key, each in value.items() if key != "description"}
    if "required" in one:
        one = _with_several_tags(one)
    several = {"type": "array", "minItems": 1, "items": one}
    offered = {"examples": one["enum"]} if "enum" in one else {}  # editors look past no `if`
    return _described_as(value, {"if": {"type": "array"}, "then": several, "else": one} | offered)


def _with_several_tags(union: Schema) -> Schema:
    """As in `family: [lstm, gru]`, where the other keys must suit each."""
    [(key, tags)] = union["properties"].items()

    def naming(tag: Schema) -> Schema:
        names_it = {"anyOf": [tag, {"type": "array", "contains": tag}]}
        return {"properties": {key: names_it}, "required": [key]}

    members = [each | {"if": naming(each["if"]["properties"][key])} for each in union["allOf"]]
    return union | {"properties": {key: _choice(tags)}, "allOf": members}


def _sequence(value: Schema, key: str, schema: Schema) -> Schema:
    """Each block spelled out, or one with a depth."""
    block = definition(schema, value["items"])
    depth = {"type": "integer", "minimum": FEWEST_IN_SEQUENCE[key], "maximum": MAX_BLOCKS}
    with_depth = block | {
        "properties": {DEPTH: _choice(depth | {"description": _ABOUT_DEPTH})} | block["properties"],
        "required": [DEPTH, *block.get("required", ())],
    }
    spelled_out = value | {"items": _choice(value["items"])}
    return _described_as(value, {"if": {"type": "array"}, "then": spelled_out, "else": with_depth})


def _described_as(value: Schema, made: Schema) -> Schema:
    return {key: each for key, each in value.items() if key == "description"} | made
