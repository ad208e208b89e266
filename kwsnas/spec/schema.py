"""JSON Schemas for editors, made from the models. They are of draft 7, which every editor reads."""

import ast
import inspect
import re
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from kwsnas.spec import units
from kwsnas.spec.dimension import Dimension, any_of

Schema = dict[str, Any]

_DRAFT = "http://json-schema.org/draft-07/schema#"
_DEFINITIONS = "#/definitions/"
_SWITCH_WORDS = {
    "pattern": f"^{any_of(['true', 'false', 'yes', 'no', 'on', 'off'])}$",
    "patternErrorMessage": "Write true or false.",
}


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> Schema:
        made, model = super().model_schema(schema), schema["cls"]
        for name, text in _docstrings(model).items():
            if field := model.model_fields.get(name):
                made["properties"][field.alias or name]["description"] = text
        return made

    def bool_schema(self, schema: core_schema.BoolSchema) -> Schema:
        return {"type": ["boolean", "string"], **_SWITCH_WORDS}

    def int_schema(self, schema: core_schema.IntSchema) -> Schema:
        return _or_text(super().int_schema(schema))

    def float_schema(self, schema: core_schema.FloatSchema) -> Schema:
        return _or_text(super().float_schema(schema))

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
    """Text in a unit of any of them. The message is an extension of yaml-language-server's."""
    return {
        "type": "string",
        "pattern": "|".join(each.pattern() for each in dimensions),
        "patternErrorMessage": f"Write {dimensions[0].what}, like {dimensions[0].examples}.",
    }


def definition(schema: Schema, reference: Schema) -> Schema:
    found: Schema = schema["definitions"][reference["$ref"].removeprefix(_DEFINITIONS)]
    return found


def _docstrings(model: type[BaseModel]) -> dict[str, str]:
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


def _or_text(number: Schema) -> Schema:
    return number | text_of(units.NUMBER) | {"type": [number["type"], "string"]}


def _tidied(node: Any) -> Any:
    if isinstance(node, list):
        return [_tidied(each) for each in node]
    if not isinstance(node, dict):
        return node
    # A title is the name of a class, and a default is in the units of memory, not of the file.
    node = {key: _tidied(each) for key, each in node.items() if key not in ("title", "default")}
    if "description" in node:
        node["description"] = re.sub(r"\bNone\b", "null", " ".join(node["description"].split()))
    if "$ref" in node and len(node) > 1:  # this draft ignores what stands beside a reference
        node["allOf"] = [{"$ref": node.pop("$ref")}]
    return node
