#!/usr/bin/env python3
"""Writes the schemas and reference pages that come from the declared settings. With --check, only compares them."""
import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any, Iterator

ROOT = Path(__file__).resolve().parents[1]
SCHEMAS = ["step", "agent", "faults", "configure", "start"]
Schema = dict[str, Any]


def describe_type(schema: Schema) -> str:
    if "examples" in schema:
        numbered = "minimum" in schema
        return ", ".join(f"`{name}`" + (f" or {number}" if numbered else "")
                         for number, name in enumerate(schema["examples"], 1))
    if "anyOf" in schema:
        return " or ".join(describe_type(each) for each in schema["anyOf"])
    types = schema.get("type", "any")
    text = " or ".join(name for name in ([types] if isinstance(types, str) else types) if name != "null")
    if "minimum" in schema:
        text += f", {schema['minimum']} " + (f"to {schema['maximum']}" if schema["maximum"] < 1e8 else "or more")
    return text


def is_twin(one: Schema, other: Schema) -> bool:
    keys = [each.get("items", each).get("properties") for each in (one, other)]
    return keys[0] is not None and keys[0] == keys[1]


def tables(title: str, schema: Schema, seen: list[Schema]) -> Iterator[str]:
    """A table for the object, then one for each kind of object inside it."""
    seen.append(schema["properties"])
    yield f"\n## {title}\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|"
    for key, member in schema["properties"].items():
        default = f"`{json.dumps(member['default'])}`" if "default" in member else ""
        meaning = member["description"].replace("*", "\\*").replace("_", "\\_").replace("$", "\\$")
        twin = next((other for other, earlier in schema["properties"].items() if is_twin(earlier, member)), key)
        meaning += f" Its keys are those of `{twin}`." if twin != key else ""
        yield f"| `{key}` | {describe_type(member)} | {'required' if key in schema.get('required', []) else default}" \
              f" | {meaning} |"
    for key, member in schema["properties"].items():
        inner = member.get("items", member)
        if "properties" in inner and inner["properties"] not in seen:
            name = key + ("[]" if "items" in member else "")
            yield from tables(f"{title}.{name}", inner, seen)


def page(heading: str, introduction: str, sections: dict[str, Schema]) -> str:
    lines = [f"# {heading}\n\n<!-- Written by schemas/generate.py from the declared settings. -->\n\n{introduction}"]
    for title, schema in sections.items():
        lines += tables(title, schema, [])
    return "\n".join(lines) + "\n"


def generated_files(host_sim: str) -> dict[str, str]:
    schemas = {name: json.loads(subprocess.check_output([host_sim, "describe", "--schema", name])) for name in SCHEMAS}
    files = {f"schemas/{name}.schema.json": json.dumps(schema, indent=2) + "\n" for name, schema in schemas.items()}
    files["plugin/docs/step-reference.md"] = page(
        "Step reference",
        "An unknown key or a wrong value is refused before anything is sent. `null` means absent.",
        {"Step": schemas["step"]})
    files["plugin/docs/host-reference.md"] = page(
        "Host reference",
        "What a host gives `epc_configure` and `epc_start`. The simulator's agent file takes the endpoint's\n"
        "`ContentType`, `Headers`, `Auth`, `Tls` and `Proxy`, and `Limits`, in the same form.",
        {"configure": schemas["configure"], "start": schemas["start"]})
    files["host-sim/docs/agent-reference.md"] = page(
        "Agent file reference",
        "Relative file names count from the agent file's folder. For `Auth`, `Tls` and `Limits`, see the\n"
        "[host reference](../../plugin/docs/host-reference.md).",
        {"Agent": schemas["agent"]})
    return files


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--host-sim", default=str(ROOT / "build/bin/host-sim"))
    arguments = parser.parse_args()
    stale = {name: text for name, text in generated_files(arguments.host_sim).items()
             if not (ROOT / name).exists() or (ROOT / name).read_text() != text}
    for name, text in stale.items():
        if arguments.check:
            print(f"{name} is out of date: run schemas/generate.py")
        else:
            (ROOT / name).write_text(text)
    return 1 if stale and arguments.check else 0


if __name__ == "__main__":
    sys.exit(main())
