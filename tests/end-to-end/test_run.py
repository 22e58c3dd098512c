"""The commands, flags, files and exit codes of host-sim."""
import contextlib
import json
import os
import pty
import select
import signal
import subprocess
import threading
import time
from typing import Any

import pytest

from harness import Api, Request, Workspace, wait_until

TOLERANT = {"ErrorHandling": {kind: {"AcceptanceNumber": -1} for kind in ("Functional", "Technical", "Input")}}
SCHEMA = {"Columns": [{"Name": "ID", "DataType": "int"}, {"Name": "Name", "DataType": "string"}]}
PEOPLE = [{"ID": 1, "Name": "Alice"}, {"ID": 2, "Name": "Čeněk"}]


def numbered(count: int) -> list[dict]:
    return [{"ID": number} for number in range(1, count + 1)]


def refuse_or_lose(request: Request) -> Any:
    number = json.loads(request.body)["ID"]
    return (400, {"why": "two"}) if number == 2 else None if number == 4 else (201, {"made": number})


@pytest.mark.parametrize("name, content, flags", [
    ("a.jsonl", PEOPLE, []),
    ("a.json", json.dumps(PEOPLE, indent=2), []),
    ("a.json", {"Schema": SCHEMA, "Rows": [[1, "Alice"], ["2", "Čeněk"]]}, []),
    ("a.csv", '\ufeff"ID",Name\r\n1,Alice\r\n\r\n2,Čeněk\r\n', ["--schema", "schema.json"]),
    ("a.csv", "People;\n\nid;name\n1;Alice\n2;Čeněk\n".encode("cp1250"),
     ["--schema", "schema.json", "--encoding", "windows-1250"]),
    ("a.txt", "ID\tName\n1\tAlice\n2\tČeněk".encode("utf-16"), ["--schema", "schema.json", "--delimiter", "tab"]),
])
def test_each_input_format_gives_the_same_bodies(work: Workspace, api: Api, name: str, content: Any,
                                                 flags: list[str]) -> None:
    work.write("schema.json", SCHEMA)
    outcome = work.run({"Data": '{"ID": ${input.ID}, "Name": ${input.Name}}'}, "--url", api.url, "--input",
                       work.write(name, content), *flags)
    assert (outcome.code, api.bodies) == (0, PEOPLE)


@pytest.mark.parametrize("cell, kind, flag, value, sent", [
    (b"03/04/2026", "datetime", "--date-format", "%d/%m/%Y", "2026-04-03"),
    (b'"1,234"', "decimal", "--decimal", ",", 1.234),
    (b"caf\xe9", "string", "--encoding", "latin1", "café"),
])
def test_an_ambiguous_cell_names_its_flag(work: Workspace, api: Api, cell: bytes, kind: str, flag: str, value: str,
                                          sent: Any) -> None:
    flags = ["--url", api.url, "--input", work.write("a.csv", b"ID,V\n1," + cell + b"\n"),
             "--schema", work.write("schema.json", {"Columns": [{"Name": "V", "DataType": kind}]})]
    outcome = work.run({}, *flags)
    assert outcome.code == 1 and flag in outcome.stderr and not api.requests
    assert work.run({}, *flags, flag, value).code == 0
    assert api.bodies[0]["V"] == sent


def test_standard_input_is_sent_as_it_comes(work: Workspace, api: Api) -> None:
    process = work.start("run", work.write("step.json", "{}"), "--url", api.url, "--input", "-", stdin=subprocess.PIPE)
    for number in (1, 2):
        print(json.dumps({"ID": number}), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["StatusCode"] == "200"
    process.communicate()
    assert (process.returncode, api.bodies) == (0, numbered(2))


@pytest.mark.parametrize("step", [{}, TOLERANT])
def test_a_file_that_is_cut_short_fails_whatever_the_budget(work: Workspace, api: Api, step: dict) -> None:
    outcome = work.run(step, "--url", api.url, "--input", work.write("a.json", '[{"ID":1},\n{"ID":2},\n{"ID"'))
    assert (outcome.code, api.bodies) == (1, numbered(2))
    assert "a.json, line" in outcome.stderr


@pytest.mark.parametrize("choice, path", [
    ({"CompanyID": 1, "EndpointID": 7}, "/api/endpoint/acme/sales/customers"),
    ({"Endpoint": "acme/sales/customers"}, "/api/endpoint/acme/sales/customers"),
    ({"Endpoint": "beta/customers"}, "/api/endpoint/beta/default-group/customers"),
    ({"EndpointCopyID": "c", "SameCompany": True, "CompanyID": 1}, "/api/endpoint/beta/default-group/customers"),
    ({"EndpointCopyID": "c", "CompanyID": 1}, "/api/endpoint/acme/sales/customers"),
    ({"Endpoint": "erp"}, "/orders"),
])
def test_a_step_picks_its_endpoint(work: Workspace, api: Api, choice: dict, path: str) -> None:
    work.write("agent.json", f"""{{ // as people write it
        BaseUrl: "{api.url}/", CompanyID: 2, Variables: {{Region: "EU"}},
        Endpoints: [
          {{CompanyID: 1, EndpointID: 7, EndpointCopyID: "c", Company: "acme", Group: "sales", Slug: "customers"}},
          {{CompanyID: 2, EndpointID: 7, EndpointCopyID: "c", Company: "beta", Slug: "customers"}},
          {{Name: "erp", Url: "{api.url}/orders"}},
        ] }}""")
    assert work.run({**choice, "Data": '["${#Region}"]'}, "--agent", "agent.json").code == 0
    assert [(request.target, request.body) for request in api.requests] == [(path, b'["EU"]')]


@pytest.mark.parametrize("step, flags, message", [
    ({"Timout": 1}, [], 'step.json: Timout: unknown key; did you mean "Timeout"?'),
    ({"Endpoint": "erq"}, [], 'no endpoint with the step\'s Endpoint "erq"; did you mean "erp"?'),
    ({"Data": "[${n}]"}, [], 'the parameter "n" has no default'),
    ({}, ["--param", "n=1"], "parameter n: the step has no such parameter"),
    ({}, ["--ouptut", "x"], 'did you mean "--output"?'),
    ({}, ["--task-run-id"], "task-run-id"),
    ({}, ["--input", "missing.csv"], "can't open missing.csv"),
    ({}, ["--input", "in.jsonl", "--output", "./in.jsonl"], "--output and --input are the same file"),
    ({}, ["--replay", "in.jsonl", "--rejects", "link"], "--rejects and --replay are the same file"),
    ({}, ["--summary", "step.json"], "--summary and the step are the same file"),
    ({}, ["--rejects", "out", "--summary", "out"], "are the same file"),
    ({}, ["--rejects", "no/such/folder"], "can't open no/such/folder"),
    ({}, ["--replay", "in.jsonl"], "as --rejects writes them"),
    ({}, ["--input", "in.jsonl", "--save-content", "same.bin"], "needs {row}"),
    ({"RequestType": "getnewdata"}, [], "needs --state"),
    ({}, ["--input", "in.jsonl", "--per-row-runs", "2", "--state", "s"], "--per-row-runs"),
    ({"RateLimit": 1}, ["--input", "in.jsonl", "--per-row-runs", "2"], "RateLimit"),
    ({}, ["--url", "https://example.test", "--virtual-time"], "--virtual-time: is only for an endpoint on loopback"),
])
def test_a_refusal_sends_nothing_and_harms_no_file(work: Workspace, api: Api, step: dict, flags: list[str],
                                                   message: str) -> None:
    work.write("in.jsonl", numbered(1))
    (work.folder / "link").symlink_to("in.jsonl")
    outcome = work.run(step, *work.agent(Name="erp", Url=api.url), *flags)
    assert (outcome.code, outcome.stdout, api.requests) == (2, "", [])
    assert message in outcome.stderr
    assert (work.lines("in.jsonl"), work.json("step.json")) == (numbered(1), step)


def test_a_refused_step_leaves_the_last_output_and_replaces_the_summary(work: Workspace, api: Api) -> None:
    flags = ["--url", api.url, "--output", "out", "--summary", "summary"]
    work.run({}, *flags)
    assert work.run({"Timeout": -1}, *flags).code == 2
    assert len(work.lines("out")) == 1
    assert work.json("summary")["Status"] == "FailedConnector"


def test_validate_and_help(work: Workspace) -> None:
    assert work.sim("validate", work.write("step.json", {"Path": "${input.ID}"})).code == 0
    outcome = work.sim("validate", "step.json", "--bulk")
    assert outcome.code == 2 and "${input[0].ID}" in outcome.stderr
    assert "broken.json, line 2, column 3" in work.sim("validate", work.write("broken.json", '{a: 1\n  b: 2}')).stderr
    for command in ("run", "validate", "describe", "serve", "checkpoint"):
        assert command in work.sim("--help").stdout
        assert work.sim(command, "--help").stdout.startswith(f"usage: host-sim {command}")


def test_a_dry_run_touches_nothing(work: Workspace, api: Api) -> None:
    agent = work.agent(Url=api.url, Auth={"Type": "bearer", "Secret": "env:NOT_SET"})
    outcome = work.run({}, *agent, "--dry-run", "--state", "state", "--output", "out", rows=numbered(2))
    assert (outcome.code, api.requests) == (0, [])
    assert [row["Body"] for row in outcome.rows] == ['{"ID":1}', '{"ID":2}']
    assert {"Key": "Authorization", "Value": "Bearer ***"} in outcome.rows[0]["Headers"]
    assert sorted(os.listdir(work.folder)) == ["agent.json", "rows.jsonl", "step.json"]


@pytest.mark.parametrize("mode", [[], ["--per-row-runs", 1], ["--per-row-runs", 4]])
def test_rejects_are_mended_and_replayed(work: Workspace, api: Api, mode: list) -> None:
    api.answer = refuse_or_lose
    step = {**TOLERANT, "IdempotencyHeader": "Key", "IncludeCall": True}
    work.write("in.jsonl", '{"ID":1}\n{"ID":2}\n\n{"ID":3,\n{"ID":4}\n{"ID":5}\n')
    outcome = work.run(step, "--url", api.url, "--input", "in.jsonl", "--rejects", "rejects", "--summary", "sum", *mode)
    assert (outcome.code, [row["Call"]["Row"] for row in outcome.rows]) == (3, [1, 5])
    assert work.json("sum")["Rows"] == {"Input": 5, "Delivered": 2, "Rejected": 2, "Unknown": 1, "NotSent": 0}
    assert [(line["Row"], line["Outcome"], line["Error"]["Kind"], line["Input"]) for line in work.lines("rejects")] == [
        (2, "rejected", "functional", {"ID": 2}), (3, "rejected", "input", '{"ID":3,'),
        (4, "unknown", "technical", {"ID": 4})]

    keys = {request.body: request.headers["Key"] for request in api.requests}
    assert len(set(keys.values())) == 4
    api.answer = lambda request: (200, {})
    work.write("rejects", work.text("rejects").replace('"{\\"ID\\":3,"', '{"ID":3}'))
    for more, rows in [([], [2, 3]), (["--include-unknown"], [2, 3, 4])]:
        api.requests.clear()
        outcome = work.run(step, "--url", api.url, "--replay", "rejects", *more, *mode)
        assert (outcome.code, [row["Call"]["Row"] for row in outcome.rows]) == (0, rows)
        assert all(keys.get(request.body) in (None, request.headers["Key"]) for request in api.requests)
        assert ("--include-unknown" in outcome.stderr) == (not more)


def test_a_replayed_batch_has_its_rows_and_its_key(work: Workspace, api: Api) -> None:
    api.answer = lambda request: None
    step = {**TOLERANT, "IdempotencyHeader": "Key", "Batch": {"MaxRows": 3}, "Data": "${input.ID}"}
    work.run(step, "--url", api.url, "--bulk", "--rejects", "rejects", rows=[{"ID": 1}, {}, *numbered(5)[1:]])
    first = [(request.body, request.headers["Key"]) for request in api.requests]
    assert [body for body, _ in first] == [b"[1,2,3]", b"[4,5]"]
    api.requests.clear()
    work.run(step, "--url", api.url, "--bulk", "--replay", "rejects", "--include-unknown")
    assert [(request.body, request.headers["Key"]) for request in api.requests] == first


def test_a_replay_reads_cells_as_the_first_run_did(work: Workspace, api: Api) -> None:
    api.answer = lambda request: (400, {})
    schema = {"Columns": [{"Name": "ID", "DataType": "int"}, {"Name": "Tags", "DataType": "json"}]}
    for source, flags in [(work.write("a.csv", "ID,Tags\n1,[2]\n"), ["--schema", work.write("schema.json", schema)]),
                          (work.write("a.json", {"Schema": schema, "Rows": [["1", [2]]]}), [])]:
        work.run({}, "--url", api.url, "--input", source, "--rejects", "rejects", *flags)
        work.run({}, "--url", api.url, "--replay", "rejects", *flags)
    assert api.bodies == [{"ID": 1, "Tags": [2]}] * 4


@pytest.mark.parametrize("mode", [[], ["--per-row-runs", 1], ["--bulk"]])
def test_a_failed_run_lists_every_row_that_it_never_reached(work: Workspace, api: Api, mode: list) -> None:
    api.answer = lambda request: (500, {})
    rows = [{"ID": number, "Padding": "x" * 200} for number in range(1, 60_001)]
    outcome = work.run({}, "--url", api.url, "--rejects", "rejects", "--summary", "summary", *mode, rows=rows)
    assert (outcome.code, len(api.requests), work.json("summary")["Rows"]["Input"]) == (1, 1, len(rows))
    assert [(line["Row"], line["Input"]) for line in work.lines("rejects")] == [(row["ID"], row) for row in rows]


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("mode", [[], ["--per-row-runs", 2]])
def test_a_signal_cancels_cleanly(work: Workspace, api: Api, interrupt: int, mode: list) -> None:
    release = threading.Event()
    api.answer = lambda request: (200, {}) if request.body == b'{"ID": 1}' else release.wait() and None
    process = work.start("run", work.write("step.json", {"Concurrency": 2, "Timeout": 3600}), "--url", api.url,
                         "--input", "-", "--rejects", "rejects", "--summary", "summary", *mode, stdin=subprocess.PIPE)
    print("\n".join(map(json.dumps, numbered(5))), file=process.stdin, flush=True)
    wait_until(lambda: len(api.requests) == 3, "two calls to hang")
    process.send_signal(interrupt)
    assert process.wait(timeout=60) == 130
    release.set()
    assert len(process.communicate()[0].splitlines()) == 1
    assert [line["Outcome"] for line in work.lines("rejects")] == ["unknown", "unknown", "not-sent", "not-sent"]
    assert work.json("summary")["Status"] == "FailedCancelledByUser"


def test_per_row_runs_that_end_out_of_order_are_written_in_order(work: Workspace, api: Api) -> None:
    def answer(request: Request) -> tuple[int, Any]:
        row = json.loads(request.body)["ID"]
        if row % 10 == 1:
            wait_until(lambda: len(api.requests) >= row + 9, "the later rows to overtake")
        return 400 if row % 7 == 0 else 200, {"ID": row}

    api.answer = answer
    step = {"OutputFormat": "JSON", "ErrorHandling": {"Functional": {"AcceptanceNumber": -1}}}
    outcome = work.run(step, "--url", api.url, "--per-row-runs", 3, "--rejects", "rejects", rows=numbered(40))
    assert outcome.code == 3
    assert [row["ContentJSON"]["ID"] for row in outcome.rows] == [row for row in range(1, 41) if row % 7]
    assert [line["Input"]["ID"] for line in work.lines("rejects")] == [7, 14, 21, 28, 35]


def test_bodies_are_saved_to_files(work: Workspace, api: Api) -> None:
    api.answer = lambda request: (200, bytes(range(256)) * (json.loads(request.body)["ID"] - 1) ** 12)
    outcome = work.run({}, "--url", api.url, "--save-content", "out/{row}-{page}.pdf", rows=numbered(3))
    assert [row["Content"] for row in outcome.rows] == [None] * 3
    assert {path.name: path.read_bytes() for path in (work.folder / "out").iterdir()} == {
        "1-1.pdf": b"", "2-1.pdf": bytes(range(256)), "3-1.pdf": bytes(range(256)) * 4096}


def test_virtual_time_rehearses_the_platforms_faults(work: Workspace) -> None:
    faults = {"Rules": [{"Method": "POST", "Count": 2, "Status": 429,
                         "Headers": [{"key": "Retry-After", "value": "200"}]}]}
    with work.serve("--faults", work.write("faults.json", faults)) as url:
        flags = ["--url", f"{url}/api/endpoint/a/b/c", "--virtual-time"]
        assert work.run({}, *flags, "--summary", "summary", rows=numbered(1)).code == 0
        assert [row["Data"] for row in work.run({"RequestType": "get", "Emit": "records"}, *flags).rows] == numbered(1)
    assert work.json("summary")["Requests"] == 3
    assert round(work.json("summary")["SkippedSeconds"], -1) == 400


def test_the_local_platform_wants_each_verbs_token(work: Workspace) -> None:
    work.write("write.token", "w\n")
    work.environment["READ"] = "r"
    entry = {"Company": "acme", "Slug": "orders"}
    agent = work.agent(**entry, Auth={"Type": "query", "Secret": {"get": "env:READ", "post": "file:write.token"}})
    assert work.run({}, *agent, "--local", "platform", rows=numbered(1)).rows[0]["StatusCode"] == "201"
    with work.serve(*agent) as url:
        for token, code in [("r", 0), ("w", 1)]:
            address = f"{url}/api/endpoint/acme/default-group/orders?access_token={token}"
            assert work.run({"RequestType": "get"}, "--url", address).code == code


def read_terminal(descriptor: int) -> str:
    """Reads to the end: the kernel passes a terminal's output on some time after it was written."""
    shown = b""
    with open(descriptor, "rb", buffering=0) as terminal, contextlib.suppress(OSError):  # The end is EIO.
        while piece := terminal.read(1 << 16):
            shown += piece
    return shown.decode()


def test_a_terminal_shows_progress(work: Workspace, api: Api) -> None:
    api.answer = lambda request: time.sleep(0.01) or refuse_or_lose(request)
    ours, theirs = pty.openpty()
    assert work.run(TOLERANT, "--url", api.url, rows=numbered(60), stderr=theirs).code == 3
    os.close(theirs)
    shown = read_terminal(ours)
    for part in ("[#", " rows, ", "/s, ", " left, ", "2 errors", "FinishedWithErrors"):
        assert part in shown
    assert "\r" not in work.run(TOLERANT, "--url", api.url, rows=numbered(60)).stderr


@pytest.mark.parametrize("source", ["mended", "-"])
def test_a_slip_in_a_rejects_file_sends_nothing(work: Workspace, api: Api, source: str) -> None:
    lines = "\n".join(json.dumps({"Row": row["ID"], "Outcome": "rejected", "Input": row}) for row in numbered(5000))
    for text, code, sent in [(lines.replace("4000}}", "4000,}}"), 2, 0), (lines, 0, 1)]:
        work.write("mended", text)
        outcome = work.run(TOLERANT, "--url", api.url, "--replay", source, "--bulk", stdin=text)
        assert (outcome.code, len(api.requests)) == (code, sent)
        assert ("reject 4000" in outcome.stderr) == (code == 2)


def test_no_part_of_a_cut_file_goes_out_in_bulk(work: Workspace, api: Api) -> None:
    outcome = work.run(TOLERANT, "--url", api.url, "--bulk", "--input", work.write("a.json", '[{"ID":1},{"ID"'))
    assert (outcome.code, api.requests) == (1, [])


@pytest.mark.parametrize("flags, message", [
    (["--output", "token"], "a secret or certificate"), (["--summary", "token"], "a secret or certificate"),
    (["--save-content", "in{row}.jsonl"], "--save-content and --input"),
    (["--save-content", "token/{row}"], "--save-content: can't make the folder token")])
def test_results_never_replace_what_the_run_reads(work: Workspace, api: Api, flags: list[str], message: str) -> None:
    agent = work.agent(Url=api.url, Auth={"Type": "bearer", "Secret": {"post": "file:" + work.write("token", "t")}})
    outcome = work.run({}, *agent, "--input", work.write("in1.jsonl", numbered(1)), *flags)
    assert (outcome.code, api.requests, work.text("token")) == (2, [], "t")
    assert message in outcome.stderr


@pytest.mark.parametrize("mode", [[], ["--per-row-runs", 1]])
@pytest.mark.parametrize("status, step, requests, reason", [
    (401, TOLERANT, 10, "; that is 10 answers of 401 or 403 in a row"),
    (400, {"ErrorHandling": {"Functional": {"AcceptanceNumber": 3}}}, 3,
     "; that is 3 functional errors, the AcceptanceNumber"),
    (200, {"Data": "${input.Missing}", "ErrorHandling": {"Input": {"AcceptanceNumber": 2}}}, 0,
     "; that is 2 input errors, the AcceptanceNumber"),
])
def test_a_run_says_why_it_stopped(work: Workspace, api: Api, mode: list, status: int, step: dict, requests: int,
                                   reason: str) -> None:
    api.answer = lambda request: (status, {})
    assert work.run(step, "--url", api.url, "--summary", "summary", *mode, rows=numbered(30)).code == 1
    assert len(api.requests) == requests and work.json("summary")["Error"]["Message"].endswith(reason)


@pytest.mark.parametrize("mode", [[], ["--per-row-runs", 1]])
def test_a_refused_token_stops_the_run_whatever_the_budget(work: Workspace, api: Api, mode: list) -> None:
    api.answer = lambda request: (400, {"error": "invalid_client"})
    auth = {"Type": "oauth2", "TokenUrl": api.url, "ClientId": "me", "Secret": "file:" + work.write("secret", "s3cret")}
    outcome = work.run(TOLERANT, *work.agent(Url=api.url, Auth=auth), *mode, rows=numbered(30))
    assert (outcome.code, len(api.requests)) == (1, 2)  # one for each way to send the secret


def test_a_cancel_doesnt_wait_for_a_reader_that_has_stalled(work: Workspace, api: Api) -> None:
    api.answer = lambda request: (200, b"x" * 1_000_000)
    process = work.start("run", work.write("step.json", "{}"), "--url", api.url, "--summary", "summary",
                         "--input", work.write("in.jsonl", numbered(50)))
    select.select([process.stdout], [], [])
    process.terminate()
    assert process.wait(timeout=60) == 130
    assert work.json("summary")["Rows"]["Input"] == 50
    assert "nobody reads standard output" in process.communicate()[1]


def test_standard_output_that_leads_to_a_file(work: Workspace, api: Api) -> None:
    flags = ["--url", api.url, "--output", "/dev/stdout", "--state", "state"]
    with open(work.folder / work.write("log", "0\n"), "a") as log:
        assert work.run({}, *flags, rows=numbered(1), stdout=log).code == 0
        print("1", file=log, flush=True)
        assert work.run({}, *flags, rows=numbered(2), stdout=log).code == 0
        assert work.run({}, "--url", api.url, "--summary", "/dev/stdout", stdout=log).code == 0
        assert work.run({}, "--url", api.url, "--input", "log", stdout=log).code == 2
    assert [str(line)[:12] for line in work.lines("log")] == ["0", "{'StatusCode", "1", *["{'StatusCode"] * 2,
                                                              "{'Status': '"]


@pytest.mark.parametrize("encoding, line_end", [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_settings_files_as_editors_save_them(work: Workspace, api: Api, encoding: str, line_end: str) -> None:
    files = {"step": {"Data": ["[${input.ID},", '"é ${#Region}"]']}, "schema": SCHEMA,
             "agent": {"Variables": {"Region": "Čechy"}, "Endpoints": [{"Url": api.url}]}}
    for name, content in files.items():
        text = "// a note\n\n" + json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        work.write(name, text.replace("\n", line_end).encode(encoding))
    rows = work.write("a.csv", "id;NAME\n1;Alice\n")
    assert work.sim("run", "step", "--agent", "agent", "--schema", "schema", "--input", rows).code == 0
    assert api.bodies == [[1, "é Čechy"]]
