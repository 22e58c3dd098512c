"""Public suites through the simulator: csv-spectrum, and the texts that JSONTestSuite says must be accepted."""
import json
import os
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

from harness import Api, Workspace

DATA = Path(os.environ.get("EPC_TEST_DATA", ""))
pytestmark = pytest.mark.skipif("EPC_TEST_DATA" not in os.environ, reason="EPC_TEST_DATA isn't set")


def exactly(text: Any) -> Any:
    return json.loads(text, parse_float=Decimal, object_pairs_hook=list)


def test_csv_spectrum(work: Workspace, api: Api) -> None:
    files = sorted((DATA / "csv-spectrum/csvs").glob("*.csv"))
    assert files
    for file in files:
        assert work.run({}, "--url", api.url, "--bulk", "--input", file).code == 0, file.name
        assert api.bodies[-1] == json.loads((DATA / f"csv-spectrum/json/{file.stem}.json").read_text()), file.name


def test_json_test_suite_as_cells_and_as_answers(work: Workspace, api: Api) -> None:
    texts = [file.read_bytes() for file in sorted((DATA / "json-test-suite/test_parsing").glob("y_*.json"))]
    assert texts
    api.answer = lambda request: (200, texts[len(api.requests) - 1])
    rows = work.write("rows.json", b"[" + b",".join(b'{"V":' + text + b"}" for text in texts) + b"]")
    outcome = work.run({"Data": "${input.V}", "OutputFormat": "JSON"}, "--url", api.url, "--input", rows)
    assert outcome.code == 0, outcome.stderr
    expected = [exactly(text) for text in texts]
    assert [exactly(request.body) for request in api.requests] == expected
    assert [dict(exactly(line))["ContentJSON"] for line in outcome.stdout.split("\n")[:-1]] == expected
