"""JSON Schemas for editors, made from the models, in draft 7, which older editors read too."""

import ast
import inspect
import json
import re
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from kwsnas.spec import units
from kwsnas.spec.dimension import Dimension, any_of

Schema = dict[str, Any]

_DRAFT = "http://json-schema.org/draft-07/schema#"
_DEFINITIONS = "#/definitions/"
# An editor sees text where kwsnas sees 16_000, 0x0800_0000 or yes.
_WHOLE_NUMBER = {
    "type": ["integer", "string"],
    "pattern": "^([0-9_]+|0[xX][0-9a-fA-F_ ]+)$",
    "errorMessage": "Write a whole number.",
}
_SWITCH = {
    "type": ["boolean", "string"],
    "pattern": f"^{any_of(['true', 'false', 'yes', 'no', 'on', 'off'])}$",
    "errorMessage": "Write true or false.",
}


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> Schema:
        made = super().model_schema(schema)
        model: Any = schema["cls"]
        for name, text in _docstrings(model).items():
            if field := model.model_fields.get(name):
                made["properties"][field.alias or name]["description"] = text + _default(field)
        return made

    def bool_schema(self, schema: core_schema.BoolSchema) -> Schema:
        return dict(_SWITCH)

    def int_schema(self, schema: core_schema.IntSchema) -> Schema:
        return super().int_schema(schema) | _WHOLE_NUMBER

    def float_schema(self, schema: core_schema.FloatSchema) -> Schema:
        return super().float_schema(schema) | text_of(units.NUMBER) | {"type": ["number", "string"]}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> Schema:
        """An editor then complains only of the member that the tag names."""
        members = {tag: self.generate_inner(each) for tag, each in schema["choices"].items()}
        key = schema["discriminator"]
        return {
            "type": "object",
            "properties": {key: {"enum": list(members)}},
            "required": [key],
            "allOf": [
                {"if": {"properties": {key: {"const": tag}}, "required": [key]}, "then": member}
                for tag, member in members.items()
            ],
        }


def schema_of(model: type[BaseModel], title: str) -> Schema:
    made = model.model_json_schema(
        ref_template=_DEFINITIONS + "{model}", schema_generator=_ForEditors
    )
    made["definitions"] = made.pop("$defs")
    return {"$schema": _DRAFT, **_tidied(made), "title": title}


def text_of(*dimensions: Dimension) -> Schema:
    """Text in a unit of any of them. yaml-language-server shows the message for any other."""
    advice = f"Write {dimensions[0].what}, like {dimensions[0].examples}."
    return {
        "type": "string",
        "pattern": "|".join(each.pattern for each in dimensions),
        "errorMessage": advice,
    }


def definition(schema: Schema, reference: Schema) -> Schema:
    found: Schema = schema["definitions"][reference["$ref"].removeprefix(_DEFINITIONS)]
    return found


def _default(field: FieldInfo) -> str:
    """A sentence to append, with the value as a file would have it."""
    if not isinstance(field.default, int | float | str) or field.default == "":
        return ""
    written = TypeAdapter(field.rebuild_annotation()).dump_python(field.default)
    return f" Default: {written if isinstance(written, str) else json.dumps(written)}."


@cache
def _docstrings(model: type) -> dict[str, str]:
    """Of its fields. Pydantic can read them too, but only at every import, which takes 80 ms."""
    found = {}
    for each in reversed(model.__mro__):
        # Not pydantic's own classes, nor those that it makes, such as RootModel[dict].
        if each.__module__.startswith("kwsnas.") and each.__name__.isidentifier():
            [source] = ast.parse(inspect.getsource(each)).body
            for pair in pairwise(getattr(source, "body", ())):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[name] = text
    return found


def _tidied(node: Any) -> Any:
    if isinstance(node, list):
        return [_tidied(each) for each in node]
    if not isinstance(node, dict):
        return node
    # A title is only the name of a class, and a default is in the units of memory.
    node = {key: _tidied(each) for key, each in node.items() if key not in ("title", "default")}
    if "description" in node:
        node["description"] = re.sub(r"\bNone\b", "null", " ".join(node["description"].split()))
    if sections := [each for each in node.get("anyOf", ()) if "$ref" in each]:
        # Or an editor would answer a slip inside the section with "expected null".
        others = [each for each in node.pop("anyOf") if each not in sections]
        node |= {"if": {"type": "object"}, "then": {"anyOf": sections}, "else": {"anyOf": others}}
    if "$ref" in node and len(node) > 1:  # this draft ignores what stands beside a reference
        node["allOf"] = [{"$ref": node.pop("$ref")}]
    return node
