"""The project's JSON Schemas."""
import json
from typing import Any

import jsonschema

from harness import ROOT

SCHEMAS = {path.name: json.loads(path.read_text()) for path in (ROOT / "schemas").glob("*.schema.json")}


def check_against(name: str, document: Any) -> None:
    schema = SCHEMAS[f"{name}.schema.json"]
    resolver = jsonschema.RefResolver(f"{name}.schema.json", schema, store=SCHEMAS)
    jsonschema.Draft7Validator(schema, resolver=resolver).validate(document)
