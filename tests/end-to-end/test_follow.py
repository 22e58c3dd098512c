"""--follow: each row of the other step is sent once, whatever becomes of that step's files."""
import json

import pytest

from harness import Api, Outcome, Workspace
from records import NEW_DATA, Feed, checked_state, through


class Chain:
    """A step that reads records into a file, and one that follows it."""

    def __init__(self, work: Workspace, api: Api):
        self.work, self.api, self.feed = work, api, Feed()
        self.step: dict = {}
        self.refused = 0
        api.answer = lambda request: (self.feed(request) if request.method == "GET" else
                                      (400 if json.loads(request.body)["ID"] == self.refused else 200, {}))

    def read(self, count: int, output: str = "a", *flags: str) -> None:
        self.feed.add(count)
        assert self.work.run(NEW_DATA, "--url", self.api.url, "--state", "reader", "--output", output, *flags).code == 0

    def send(self, *flags: str) -> Outcome:
        source = [] if "--input" in flags else ["--follow", "reader"]
        outcome = self.work.run(self.step, "--url", self.api.url, "--state", "state.json", *source, *flags)
        checked_state(self.work)
        return outcome

    def move(self, name: str, new_name: str) -> None:
        (self.work.folder / name).rename(self.work.folder / new_name)

    def sent(self) -> list[int]:
        return [json.loads(request.body)["ID"] for request in self.api.requests if request.method == "POST"]


@pytest.fixture
def chain(work: Workspace, api: Api) -> Chain:
    """Rows 1 to 3 have been read into "a", and sent."""
    chain = Chain(work, api)
    chain.read(3)
    assert chain.send().code == 0
    return chain


def test_rows_that_finished_runs_took_are_not_read_again(work: Workspace, chain: Chain) -> None:
    chain.read(597)
    assert chain.send().code == 0
    # Were it read again, the file would count as another input, and all its rows would be sent twice.
    lines = work.text("a").splitlines(keepends=True)
    work.write("a", "".join([*lines[:300], lines[300].replace("ID", "XX"), *lines[301:]]))
    assert chain.send().code == 0
    chain.read(5)
    chain.refused = 602
    assert [chain.send().code, checked_state(work)["Load"]["Passed"]["Rows"]] == [1, 600]
    assert [chain.send().code, checked_state(work)["Load"]["Passed"]["Rows"]] == [0, 605]
    for flags in (["--input", "a"], []):
        chain.read(1)
        assert chain.send(*flags).code == 0
    assert chain.sent() == through(607)


def test_the_other_steps_state_is_restored_from_a_copy(work: Workspace, chain: Chain) -> None:
    copy = work.text("reader")
    chain.read(3)
    assert chain.send().code == 0
    work.write("reader", copy)
    assert chain.send().code == 0
    chain.read(1)
    assert chain.send().code == 0
    assert chain.sent() == through(7)


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("old, new", [("a", ["b"]), ("moved", ["b"]), ("moved", ["a", "--restart"])])
def test_the_rest_of_an_old_file_is_asked_for_and_sent_once(chain: Chain, is_edited: bool, old: str, new: list) -> None:
    chain.read(2)
    chain.move("a", old)
    chain.read(2, *new)
    chain.step = {"Path": "edited"} if is_edited else {}
    refused = chain.send()
    assert refused.code == 2 and "not all rows of" in refused.stderr
    assert [chain.send("--input", old).code, chain.send().code] == [0, 0]
    assert chain.sent() == through(7)


def test_restart_goes_on_without_a_file_that_is_lost(work: Workspace, chain: Chain) -> None:
    chain.read(2)
    (work.folder / "a").unlink()
    chain.read(1, "b")
    assert [chain.send().code, chain.send("--restart").code] == [2, 0]
    assert chain.sent() == [1, 2, 3, 6]


def test_a_file_may_be_deleted_once_it_is_taken(work: Workspace, chain: Chain) -> None:
    (work.folder / "a").unlink()
    chain.read(2, "b")
    outcome = chain.send()
    assert outcome.code == 0 and "is gone" not in outcome.stderr
    assert chain.sent() == through(5)


def test_a_file_may_be_renamed_and_written_on(chain: Chain) -> None:
    chain.read(2)
    chain.move("a", "b")
    chain.read(2, "b")
    assert chain.send().code == 0
    assert chain.sent() == through(7)


def test_the_other_step_may_come_back_to_an_earlier_file(work: Workspace, chain: Chain) -> None:
    for name in "bcabca":
        chain.read(2, name)
        assert [chain.send().code, chain.send().code] == [0, 0]
    work.write("b", "")
    chain.read(2, "b")
    assert chain.send().code == 0
    assert chain.sent() == through(17)
