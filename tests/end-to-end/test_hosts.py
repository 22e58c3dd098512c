"""The example hosts in C, Python and C# do the same jobs, against the embedded platform."""
import json
import os
import signal
import subprocess
import sys
import threading
from typing import Any, Iterator

import pytest

from built import C_HOST, PLUGIN, execute, output_of, unsanitized
from harness import ENVIRONMENT, ROOT, Api, Outcome, Request, Workspace, wait_until

EXAMPLES = ROOT / "abi" / "examples"


@pytest.fixture(scope="module", params=["c", pytest.param("python", marks=unsanitized),
                                        pytest.param("c#", marks=unsanitized)])
def host(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> list[Any]:
    if request.param == "c#":
        program = tmp_path_factory.mktemp("mono") / "Host.exe"
        output_of("mcs", "-warnaserror", "-r:System.Json", EXAMPLES / "Host.cs", f"-out:{program}")
        return ["mono", program, PLUGIN]
    return [C_HOST, PLUGIN] if request.param == "c" else [sys.executable, EXAMPLES / "host.py", PLUGIN]


@pytest.fixture
def endpoint(work: Workspace) -> Iterator[dict[str, Any]]:
    auth = {"Type": "bearer", "Secret": "env:TOKEN"}
    work.environment["TOKEN"] = "s3cret"
    with work.serve(*work.agent(Company="acme", Group="sales", Slug="orders", Auth=auth)) as url:
        yield {"Url": f"{url}/api/endpoint/acme/sales/orders", "Auth": auth}


def configure(work: Workspace, endpoint: dict[str, Any], **step: Any) -> str:
    return work.write("configure.json", {"Step": step, "Endpoint": endpoint})


def end_of(outcome: Outcome) -> Any:
    return json.loads(outcome.stderr.splitlines()[-1])


def test_posts_and_reads_new_data_each_once(host: list[Any], work: Workspace, endpoint: dict[str, Any]) -> None:
    def post(rows: list[Any]) -> Outcome:
        return execute(*host, configure(work, endpoint), work.write("rows.jsonl", rows), "post.checkpoint",
                       cwd=work.folder, TOKEN="s3cret")

    def read() -> list[Any]:
        outcome = execute(*host, configure(work, endpoint, RequestType="getnewdata", Emit="records"), "none",
                          "read.checkpoint", cwd=work.folder, TOKEN="s3cret")
        assert outcome.code == 0, outcome.stderr
        return [record["Data"] for record in outcome.rows]

    # Rows of many sizes, so that chunks end inside rows and one row is longer than a chunk.
    rows = [{"ID": number, "Text": "é" * (30_000 if number == 7 else number * 37)} for number in range(40)]
    first = post(rows[:30])
    assert (first.code, [row["StatusCode"] for row in first.rows]) == (0, ["201"] * 30), first.stderr
    assert read() == rows[:30]
    assert len(post(rows).rows) == 10
    assert read() == rows[30:]
    assert end_of(post(rows))["Status"] == "NothingToProcess"
    assert read() == []


def test_reports_rejects_and_refusals(host: list[Any], work: Workspace, endpoint: dict[str, Any]) -> None:
    rows = work.write("rows.jsonl", '{"ID":1}\n{"ID":')
    bad_row = execute(*host, configure(work, endpoint), rows, cwd=work.folder, TOKEN="s3cret")
    assert (bad_row.code, len(bad_row.rows), end_of(bad_row)["Status"]) == (1, 1, "FailedInput")
    assert 'rows 2-2: {"Outcome":"rejected"' in bad_row.stderr

    no_secret = execute(*host, "configure.json", rows, cwd=work.folder)
    assert no_secret.code == 1 and "only secrets named env:NAME" in no_secret.stderr

    damaged = execute(*host, "configure.json", rows, work.write("checkpoint", '{"Format":'), cwd=work.folder)
    assert damaged.code == 2 and "is damaged" in damaged.stderr

    misspelt = execute(*host, configure(work, endpoint, Tmeout=1), cwd=work.folder)
    assert misspelt.code == 2 and "Timeout" in misspelt.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_goes_on_after_a_stop_with_the_same_keys(host: list[Any], work: Workspace, api: Api, stop: int) -> None:
    stopped = threading.Event()

    def stall_on_the_third(request: Request) -> Any:
        if len(api.requests) == 3:
            stopped.wait()
        return 200, {}

    api.answer = stall_on_the_third
    command = [*host, configure(work, {"Url": api.url}, IdempotencyHeader="Key"),
               work.write("rows.jsonl", [{"ID": number} for number in range(1, 6)]), "checkpoint"]
    # Mono passes Ctrl-C on only at a terminal.
    keyboard, terminal = os.openpty()
    with subprocess.Popen(command, cwd=work.folder, env={**ENVIRONMENT, "TERM": "vt100"}, stdin=terminal,
                          stdout=terminal, stderr=subprocess.PIPE, text=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as first:
        wait_until(lambda: len(api.requests) == 3 or first.poll() is not None, "the third request")
        first.send_signal(stop)
        assert ("FailedCancelledByUser" in first.communicate()[1]) == (stop == signal.SIGINT)
    stopped.set()
    os.close(terminal)
    os.close(keyboard)

    output_of(*command, cwd=work.folder)
    calls = {(json.loads(request.body)["ID"], request.headers["Key"]) for request in api.requests}
    assert sorted(number for number, key in calls) == [1, 2, 3, 4, 5]
