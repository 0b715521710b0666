"""Hold requests and replies to openapi.json. Every test that asks a server anything does this."""

import json
import re
from urllib.parse import parse_qs, urlsplit

from jsonschema import Draft202012Validator

from tests.conftest import ROOT

SPEC = json.loads((ROOT / "streamclust/server/openapi.json").read_text(encoding="utf-8"))


def resolved(node):
    return SPEC["components"][ref.split("/")[2]][ref.split("/")[3]] if (ref := node.get("$ref")) else node


def validate(value, schema):
    Draft202012Validator(schema | {"components": SPEC["components"]}).validate(value)


def parts(schema):
    schema = resolved(schema)
    return [schema, *(part for each in schema.get("allOf", ()) for part in parts(each))]


def undescribed(value, schemas, path=""):
    """The fields that are missing from a list of properties. The document allows them, so that it can grow."""
    schemas = [part for schema in schemas for part in parts(schema)]
    if isinstance(value, list) and (items := [schema["items"] for schema in schemas if "items" in schema]):
        for item in value:
            yield from undescribed(item, items, f"{path}[]")
    elif isinstance(value, dict) and (lists := [s["properties"] for s in schemas if "properties" in s]):
        for name, inner in value.items():
            if own := [properties[name] for properties in lists if name in properties]:
                yield from undescribed(inner, own, f"{path}.{name}")
            else:
                yield f"{path}.{name}"


def operation_of(method, path):
    for pattern, operations in SPEC["paths"].items():
        if re.fullmatch(pattern.replace("{id}", "[^/]+"), path) and method.lower() in operations:
            return operations[method.lower()]
    return None


def check(method, address, body, status, kind, answer):
    """A request that was accepted whole must be one that the document allows."""
    path, query = urlsplit(address)[2:4]
    operation = operation_of(method, path)
    if operation is None and status == 200:
        assert path.startswith(("/static/", "/api/snippets/")), f"{method} {path} is not described"
        return
    responses = operation["responses"] if operation else {"default": SPEC["components"]["responses"]["Error"]}
    schema = resolved(responses.get(str(status)) or responses["default"])["content"][kind].get("schema", {})
    validate(answer, schema)
    assert not (missing := set(undescribed(answer, [schema]))), f"{path} does not describe {sorted(missing)}"
    if status == 200:
        named = {resolved(each)["name"] for each in operation.get("parameters", ())}
        assert parse_qs(query, keep_blank_values=True).keys() <= named, (
            f"{address} has undescribed parameters"
        )
        if body is not None and not isinstance(body, bytes) and not answer.get("rejected"):
            validate(
                json.loads(json.dumps(body)),
                operation["requestBody"]["content"]["application/json"]["schema"],
            )
