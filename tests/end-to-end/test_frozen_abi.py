"""ABI 1.0 is frozen: what a host built from tests/abi/1.0 relies on must stay true."""
import json
import re
from pathlib import Path

import pytest

from built import CORE, PLUGIN, TEST_BIN, output_of
from harness import ROOT, Api

FROZEN = ROOT / "tests" / "abi" / "1.0"
HEADER = ROOT / "abi" / "include" / "endpoint_connector.h"


def exports_of(library: Path) -> list[str]:
    return output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()


def constants_of(header: Path) -> set[tuple[str, str]]:
    found = re.findall(r"^(?: +|#define )(EPC_\w+) (?:= )?(\d+)", header.read_text(), re.MULTILINE)
    return {(name, value) for name, value in found if name != "EPC_ABI_MINOR"}


def test_the_library_exports_the_listed_functions_and_no_more() -> None:
    listed = (FROZEN.parent / "exports.txt").read_text().split()
    assert exports_of(PLUGIN) == listed
    assert sorted(re.findall(r"^EPC_API .*?(epc_\w+)\(", HEADER.read_text(), re.MULTILINE)) == listed
    assert set(exports_of(CORE)) <= set(listed)


def test_functions_and_structs_keep_their_types() -> None:
    assert "epc_event" in output_of("abidw", PLUGIN), "without debug information, only names would be compared"
    output_of("abidiff", "--no-added-syms", "--no-architecture", FROZEN / "baseline.abi", PLUGIN)


def test_constants_keep_their_values() -> None:
    frozen = constants_of(FROZEN / "endpoint_connector.h")
    assert len(frozen) == 20
    assert frozen <= constants_of(HEADER)


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c", "c17"), ("c++", "c++11"), ("c++", "c++20")])
def test_the_header_compiles_alone(language: str, standard: str) -> None:
    output_of("c++", "-x", language, f"-std={standard}", "-fsyntax-only", "-pedantic", "-Wall", "-Wextra", "-Werror",
              HEADER)


def test_a_client_built_for_1_0_works(api: Api) -> None:
    events: dict[str, list[str]] = {}
    for kind, data in re.findall(r"^(\d) (.*)", output_of(TEST_BIN / "client_1_0", api.url), re.MULTILINE):
        events.setdefault(kind, []).append(data)
    ask, output, reject, checkpoint, end = (json.loads(events[kind][0]) for kind in "23457")
    assert api.bodies == [{"ID": 1}, {"ID": 2}]
    assert api.requests[0].headers["Authorization"] == "Bearer token"
    assert (ask["Kind"], ask["Name"]) == ("secret", "name")
    assert (output["StatusCode"], output["Content"]) == ("200", "e30=")
    assert (reject["Outcome"], reject["Error"]["Kind"]) == ("rejected", "input")
    assert checkpoint
    assert (end["Status"], end["Rows"]["Delivered"], end["Rows"]["Rejected"]) == ("FinishedWithErrors", 2, 1)
