"""getnewdata through host-sim: its state, the checkpoint command, and long reads."""
import email.utils
import json
import time
from typing import Any

import pytest

from harness import IS_SANITIZED, Api, ApiHandler, Outcome, Request, Workspace
from records import FILES, NEW_DATA, Feed, checked_state, ids_in, since_and_limit, through


@pytest.fixture
def feed(api: Api) -> Feed:
    api.answer = five = Feed()
    five.add(5)
    return five


def read(work: Workspace, api: Api, *flags: str) -> Outcome:
    return work.run(NEW_DATA, "--url", api.url, "--state", "state.json", *flags)


def checkpoint(work: Workspace, *words: str) -> Outcome:
    return work.sim("checkpoint", *words, "--state", "state.json")


def test_it_needs_a_state_or_to_be_told_that_there_is_none(work: Workspace, api: Api, feed: Feed) -> None:
    refused = work.run(NEW_DATA, "--url", api.url)
    assert (refused.code, api.requests) == (2, []) and "--no-state" in refused.stderr
    for _ in range(2):
        assert ids_in(work.run(NEW_DATA, "--url", api.url, "--no-state").rows) == through(5)


def test_output_is_appended_to_and_an_idle_run_finds_no_data(work: Workspace, api: Api, feed: Feed) -> None:
    read(work, api, "--output", "out.jsonl")
    feed.add(2)
    read(work, api, "--output", "out.jsonl")
    assert read(work, api, "--output", "out.jsonl", "--summary", "summary.json").code == 0
    assert work.json("summary.json")["Status"] == "FinishedNoData"
    assert ids_in(work.lines("out.jsonl")) == through(7)
    assert checked_state(work)["Output"]["Length"] == len(work.text("out.jsonl"))


def test_a_first_run_that_finds_nothing_leaves_a_valid_state(work: Workspace, api: Api) -> None:
    api.answer = Feed()
    assert read(work, api).code == 0
    assert checked_state(work)["Checkpoint"]["LastRead"] is None


@pytest.mark.parametrize("content", ["", "{}", '""'])
def test_an_empty_state_means_none(work: Workspace, api: Api, feed: Feed, content: str) -> None:
    work.write("state.json", content)
    assert ids_in(read(work, api).rows) == through(5)


def test_the_state_may_start_as_the_vendors_checkpoint(work: Workspace) -> None:
    local = ["--local", "platform"]
    work.run({}, *local, rows=[{"N": 1}, {"N": 2}, {"N": 3}])
    second = work.run(NEW_DATA, *local, "--no-state").rows[1]
    vendors = {"LastRead": {"IDs": [second["ID"]], "Received": second["Created"]}}
    work.write("state.json", "\ufeff" + json.dumps(vendors, indent=2))
    assert [row["Data"] for row in work.run(NEW_DATA, *local, "--state", "state.json").rows] == [{"N": 3}]
    assert checked_state(work)["Checkpoint"]["Kind"] == "new-data"


def test_a_state_from_another_endpoint_is_refused_and_kept(work: Workspace, api: Api, feed: Feed) -> None:
    read(work, api)
    before = work.text("state.json")
    for flags in ([], ["--restart"]):
        refused = work.run(NEW_DATA, "--url", api.url + "/other", "--state", "state.json", *flags)
        assert refused.code == 2 and f"was made for {api.url}" in refused.stderr
    assert work.run({}, "--url", api.url, "--state", "state.json", rows=[{}]).code == 2
    assert work.text("state.json") == before


def test_a_dry_run_shows_the_next_request_and_changes_nothing(work: Workspace, api: Api, feed: Feed) -> None:
    read(work, api)
    before = (work.text("state.json"), len(api.requests))
    assert "limit=1000" in read(work, api, "--dry-run").stdout
    assert (work.text("state.json"), len(api.requests)) == before


def test_no_token_reaches_the_state(work: Workspace, api: Api, feed: Feed) -> None:
    work.environment["TOKEN"] = "k9-secret"
    agent = work.agent(Name="a", Url=api.url, Auth={"Type": "query", "Secret": "env:TOKEN"})
    assert work.run({**NEW_DATA, "Endpoint": "a"}, *agent, *FILES).code == 0
    assert all("access_token=k9-secret" in request.target for request in api.requests)
    assert "k9-secret" not in work.text("state.json")


def test_show_rewind_and_reset(work: Workspace, api: Api, feed: Feed) -> None:
    assert checkpoint(work, "show").code == 2
    read(work, api)
    assert checkpoint(work, "show").rows == [checked_state(work)]

    assert "can't be moved ahead" in checkpoint(work, "rewind", "2023-11-15").stderr
    assert "ISO 8601" in checkpoint(work, "rewind", "yesterday").stderr
    assert checkpoint(work, "rewind", "2023-11-14T23:13:23+01:00").code == 0
    assert checked_state(work)["RewindTo"] == "2023-11-14T22:13:23Z"
    api.answer = lambda request: (500, {})
    assert read(work, api).code == 1
    api.answer = feed
    assert ids_in(read(work, api).rows) == [4, 5]
    assert read(work, api).rows == []

    assert checkpoint(work, "reset").code == 0
    assert checked_state(work)["Checkpoint"] is None
    assert "read something" in checkpoint(work, "rewind", "2023-11-14").stderr
    assert ids_in(read(work, api).rows) == through(5)


class Series:
    """An `answer` that makes up `count` records, `gap` milliseconds apart."""

    START = 1_700_000_000_000

    def __init__(self, count: int, gap: int):
        self.count, self.gap = count, gap

    def __call__(self, request: Request) -> Any:
        since, limit = since_and_limit(request)
        first = max(0, -((self.START - since) // self.gap))
        page = (b'{"ID":%d,"Created":%d}' % (index + 1, self.START + index * self.gap)
                for index in range(first, min(first + limit, self.count)))
        return 200, b"[" + b",".join(page) + b"]"


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer holds on to freed memory")
def test_memory_follows_the_window_and_not_the_total(work: Workspace, api: Api) -> None:
    peaks = []
    for count in (20_000, 300_000):
        api.answer = Series(count, gap=100)
        peaks.append(work.peak_memory("run", work.write("step.json", NEW_DATA), "--url", api.url, "--state", count))
    assert peaks[1] <= peaks[0] + 8


def test_a_full_window_fails_the_run_and_a_later_one_goes_on(work: Workspace, api: Api, monkeypatch: Any) -> None:
    api.answer = Series(1_000_010, gap=1)
    step = {**NEW_DATA, "NewData": {"Lookback": 3600, "PageSize": 20_000}}
    full = work.run(step, "--url", api.url, *FILES)
    assert full.code == 1 and "1000000 records lie within NewData.Lookback" in full.stderr
    assert work.text("out.jsonl").count("\n") == 1_000_000

    in_two_hours = email.utils.formatdate(time.time() + 7200, usegmt=True)
    monkeypatch.setattr(ApiHandler, "date_time_string", lambda handler: in_two_hours)
    assert work.run(step, "--url", api.url, *FILES).code == 0
    assert work.text("out.jsonl").count("\n") == 1_000_010
    assert len(work.text("state.json")) < 2000
