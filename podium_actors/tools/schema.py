"""Input schemas in the small, flat subset of JSON Schema that every MCP client accepts."""

from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

_NOISE = ("title", "$defs", "discriminator", "additionalProperties", "minLength", "maxLength")


def input_schema(model: type[BaseModel]) -> Schema:
    """No `$ref`, no nullable union, and no union of objects."""
    schema = model.model_json_schema()
    return _flatten(schema, schema.get("$defs", {}))


def _flatten(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    flat = {key: value for key, value in schema.items() if key not in _NOISE}
    if reference := flat.pop("$ref", None):
        return _flatten({**definitions[reference.rpartition("/")[2]], **flat}, definitions)
    if options := flat.pop("anyOf", None) or flat.pop("oneOf", None):
        variants = [_flatten(o, definitions) for o in options if o.get("type") != "null"]
        flat = {**_merge(variants), **flat}
    if "properties" in schema:
        flat.pop("description", None)  # a model's docstring is for its maintainers
        flat["properties"] = {k: _flatten(v, definitions) for k, v in schema["properties"].items()}
    if "items" in schema:
        flat["items"] = _flatten(schema["items"], definitions)
    if isinstance(values := schema.get("additionalProperties"), dict):
        flat["additionalProperties"] = _flatten(values, definitions)
    if "const" in flat:
        flat["enum"] = [flat.pop("const")]
    if flat.get("default") is None or flat["default"] is False:
        flat.pop("default", None)
    return flat


def _merge(variants: list[Schema]) -> Schema:
    """The loosest schema that admits every variant. The exact rules are checked in code."""
    first, *others = variants
    merged = {k: v for k, v in first.items() if all(other.get(k) == v for other in others)}
    if "type" not in merged:
        merged["type"] = list(dict.fromkeys(variant["type"] for variant in variants))
    if others and all("enum" in variant for variant in variants):
        merged["enum"] = list(dict.fromkeys(v for variant in variants for v in variant["enum"]))
    if others and all("properties" in variant for variant in variants):
        names = dict.fromkeys(name for variant in variants for name in variant["properties"])
        merged["properties"] = {
            name: _merge([v["properties"][name] for v in variants if name in v["properties"]])
            for name in names
        }
        for described in merged["properties"].values():
            described.pop("description", None)  # the single-step tools have said it
        merged["required"] = [n for n in names if all(n in v.get("required", ()) for v in variants)]
    return merged
