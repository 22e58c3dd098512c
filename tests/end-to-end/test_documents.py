"""The schemas, the manual and the examples agree with the product."""
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from harness import BUILD, ENVIRONMENT, HOST_SIM, ROOT, Api, Workspace
from schemas import SCHEMAS, check_against

PAGES = [ROOT / "README.md", *(page for folder in ("abi", "plugin", "host-sim", "packaging", "tests", "schemas")
                               for page in (ROOT / folder).rglob("*.md") if "node_modules" not in page.parts)]
EXAMPLES = ROOT / "host-sim" / "examples"


def blocks(page: Path, kind: str) -> list[str]:
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def short(path: Path) -> str:
    return str(path.relative_to(ROOT))


def test_the_generated_files_are_up_to_date() -> None:
    subprocess.run([sys.executable, ROOT / "schemas/generate.py", "--check", "--host-sim", HOST_SIM], check=True)


def test_each_schema_is_one() -> None:
    for schema in SCHEMAS.values():
        jsonschema.Draft7Validator.check_schema(schema)
    for wrong in [{"Timout": 1}, {"Concurrency": 0}, {"OutputFormat": "xml"}, {"Headers": [{"value": ""}]}]:
        with pytest.raises(jsonschema.ValidationError):
            check_against("step", wrong)
    with pytest.raises(jsonschema.ValidationError):
        check_against("agent", {"Endpoints": [{"Url": "http://example.test", "Auth": {"Type": "bearer"}}]})


def test_what_the_simulator_writes_fits_the_schemas(work: Workspace, api: Api) -> None:
    api.answer = lambda request: {b"1": (200, {}), b"2": (400, {})}.get(request.body)
    step = {"Data": "${input.ID}", "IncludeCall": True, "IdempotencyHeader": "Key",
            "ErrorHandling": {"Functional": {"AcceptanceNumber": -1}, "Input": {"AcceptanceNumber": -1}}}
    schema = work.write("schema.json", {"Columns": [{"Name": "ID", "DataType": 1}]})
    flags = ["--url", api.url, "--input", work.write("a.csv", "ID\n1\n2\nx\n3\n4\n"), "--schema", schema]
    for output_format in (1, 2, 3):
        outcome = work.run({**step, "OutputFormat": output_format}, *flags, "--rejects", "rejects", "--summary", "sum")
        check_against("output-row", *outcome.rows)
        check_against("summary", work.json("sum"))
        assert len([check_against("rejects-file", line) for line in work.lines("rejects")]) == 4
    check_against("dry-run", work.run(step, *flags, "--dry-run").rows[0])
    check_against("describe", json.loads(work.sim("describe").stdout))


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*/run.sh")), ids=short)
def test_an_example_runs(script: Path) -> None:
    subprocess.run([script], env={**ENVIRONMENT, "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}, check=True)


def test_the_demo_reads_only_what_is_new() -> None:
    shown = subprocess.check_output([EXAMPLES / "demo/run.sh"], env={"PATH": f"{BUILD / 'bin'}:/usr/bin:/bin"})
    assert [re.findall(rb'"CustomerID":(\d)', part) for part in shown.split(b"\n$ ")[1:]] == [
        [], [b"1", b"2"], [b"1", b"2"], [], [b"3"], []]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*/*.json")), ids=short)
def test_an_examples_file_fits_its_schema(path: Path) -> None:
    document = json.loads(path.read_text())
    kinds = {"Endpoints": "agent", "Scripts": "agent", "Columns": "input-schema", "Rules": "faults"}
    check_against(next((kinds[key] for key in kinds if key in document), "step"), document)


@pytest.mark.parametrize("page", PAGES, ids=short)
def test_a_page_holds(work: Workspace, page: Path) -> None:
    for step in blocks(page, "json step"):
        check_against("step", json.loads(step))
        work.write("step.json", step)
        outcomes = [work.sim("validate", "step.json", *mode) for mode in ([], ["--bulk"])]
        assert any(outcome.code == 0 for outcome in outcomes), outcomes[0].stderr
    for agent in blocks(page, "json agent"):
        check_against("agent", json.loads(agent))
    # A command is one that an example runs.
    scripts = re.sub(r"\s*\\\n\s*", " ", "".join(script.read_text() for script in EXAMPLES.glob("*/run.sh")))
    for command in re.findall(r"^host-sim (.*)", re.sub(r"\s*\\\n\s*", " ", "".join(blocks(page, "sh"))), re.MULTILINE):
        assert f"sim {command}" in scripts
    for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
        assert (page.parent / link).exists(), link
