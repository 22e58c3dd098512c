"""Kills host-sim at 200 random moments, and looks for records and rows that were lost or doubled."""
import json
import random
import signal
import subprocess
import time
from typing import Any, Callable

import pytest

from harness import Api, Request, Workspace, wait_until
from records import FILES, NEW_DATA, Feed, checked_state, ids_in, numbered, through

READ = {**NEW_DATA, "NewData": {"PageSize": 5, "Lookback": 3}}
LOAD = {"Emit": "records", "ErrorHandling": {"Functional": {"AcceptanceNumber": -1}}}
KEYED = {"IdempotencyHeader": "Key", "Concurrency": 4}
BATCHES = {"Batch": {"MaxRows": 7}, "SkipEmpty": True}


def rows_in(request: Request) -> list[dict]:
    body = json.loads(request.body)
    return body if isinstance(body, list) else [body]


def store(request: Request) -> Any:
    """Echoes the rows, but refuses some calls."""
    rows = rows_in(request)
    return (400, {}) if rows[0]["ID"] % 11 == 0 else (200, rows)


def command(work: Workspace, api: Api, name: str, step: dict, *flags: str) -> list[str]:
    return ["run", work.write(name, step), "--url", api.url, *flags, *(["--bulk"] if "Batch" in step else [])]


def kill_often(work: Workspace, api: Api, commands: list[list[str]], add_work: Callable[[], None], kills: int) -> None:
    """Runs the commands side by side until `kills` runs have been killed, half of them after a request or more."""
    chance = random.Random(kills)
    longest_lives = [0.05] * len(commands)
    killed = killed_at_work = 0
    while killed < kills or killed_at_work < kills / 2:
        add_work()
        requests = len(api.requests)
        processes = [work.start(*each) for each in commands]
        ends = [time.monotonic() + chance.uniform(0, life) for life in longest_lives]
        for end, index in sorted(zip(ends, range(len(commands)))):
            process = processes[index]
            try:
                process.wait(max(0, end - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.kill()
            errors = process.communicate()[1]
            was_killed = process.returncode == -signal.SIGKILL
            assert was_killed or process.returncode in (0, 3) or " answered 400" in errors.split("error: ")[1], errors
            killed += was_killed
            killed_at_work += was_killed and len(api.requests) > requests
            # Follows the length of each command's run on this machine, so that kills land in every part of one.
            longest_lives[index] *= 1.1 if was_killed else 0.7
    add_work()
    for each in commands:
        outcome = work.sim(*each)
        assert outcome.code in (0, 3), outcome.stderr


def check_load(work: Workspace, api: Api, count: int, keyed: bool) -> None:
    delivered, rejects = ids_in(work.lines("out.jsonl")), work.lines("rejects.jsonl")
    assert sorted(delivered + [reject["Input"]["ID"] for reject in rejects]) == through(count)

    posts = [request for request in api.requests if request.method == "POST"]
    if keyed:
        by_key = {post.headers["Key"]: post for post in posts}
        assert all(post.body == by_key[post.headers["Key"]].body for post in posts)
        posts = list(by_key.values())
    received = ids_in([row for post in posts for row in rows_in(post)])
    assert len(received) == len(set(received))

    stored = {row["ID"] for post in posts if store(post)[0] == 200 for row in rows_in(post)}
    unknown = {reject["Input"]["ID"] for reject in rejects if reject["Outcome"] == "unknown"}
    assert set(delivered) == stored - unknown
    assert not (keyed and stored & unknown)
    assert {reject["Outcome"] for reject in rejects} <= {"rejected", "unknown"}
    assert checked_state(work)["Load"]["Finished"]


def test_a_read_of_new_data(work: Workspace, api: Api) -> None:
    api.answer = feed = Feed()
    kill_often(work, api, [command(work, api, "read.json", READ, *FILES)], lambda: feed.add(24, ties=8), 50)
    assert ids_in(work.lines("out.jsonl")) == through(len(feed.records))


@pytest.mark.parametrize("settings", [{}, {"Concurrency": 8}, BATCHES, KEYED, {**KEYED, **BATCHES}], ids=str)
def test_a_load(work: Workspace, api: Api, settings: dict) -> None:
    api.answer = store
    rows: list[dict] = []

    def add_rows() -> None:
        rows.extend(numbered(len(rows) + 1, len(rows) + 24))
        work.write("rows.jsonl", rows)

    load = command(work, api, "load.json", {**LOAD, **settings}, "--input", "rows.jsonl", *FILES)
    kill_often(work, api, [load], add_rows, 20)
    check_load(work, api, len(rows), "IdempotencyHeader" in settings)


@pytest.mark.parametrize("settings", [{"Concurrency": 4}, {**KEYED, **BATCHES}], ids=str)
def test_a_read_and_a_load_that_follows_it(work: Workspace, api: Api, settings: dict) -> None:
    feed = Feed()
    api.answer = lambda request: feed(request) if request.method == "GET" else store(request)
    read = command(work, api, "read.json", READ, "--state", "read.state", "--output", "new-0")
    load = command(work, api, "load.json", {**LOAD, **settings}, "--follow", "read.state", *FILES)
    assert work.sim(*read).code == 0

    def add_records_and_rotate() -> None:
        feed.add(24, ties=8)
        read[read.index("--output") + 1] = f"new-{len(feed.records) // 48 % 3}"

    kill_often(work, api, [read, load], add_records_and_rotate, 25)
    assert ids_in([row for number in range(3) for row in work.lines(f"new-{number}")]) == through(len(feed.records))
    check_load(work, api, len(feed.records), "IdempotencyHeader" in settings)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_seven_ties_and_a_run_stopped_after_its_first_page(work: Workspace, api: Api, stop: int) -> None:
    feed = Feed()
    feed.add(7, ties=7)

    def stop_at_the_second_request(request: Request) -> Any:
        if len(api.requests) == 2:
            wait_until(lambda: len(work.lines("out.jsonl")) == 3, "the first page")
            process.send_signal(stop)
            wait_until(lambda: process.returncode is not None, "the run's end")
        return feed(request)

    api.answer = stop_at_the_second_request
    read = command(work, api, "read.json", {**NEW_DATA, "NewData": {"PageSize": 3}}, *FILES)
    process = work.start(*read)
    process.communicate()
    assert process.returncode == (-stop if stop == signal.SIGKILL else 130)
    assert work.sim(*read).code == 0
    assert ids_in(work.lines("out.jsonl")) == through(7)
