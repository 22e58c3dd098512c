"""--follow: each row of the other step is sent once, whatever becomes of that step's files."""
import json
import random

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
        (self.work.folder / new_name).parent.mkdir(exist_ok=True)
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


def test_only_what_is_committed_is_taken(work: Workspace, chain: Chain) -> None:
    for name in "aab":
        chain.read(2, name)
        work.write("a", work.text("a") + '{"ID":99}\n')
        chain.step = {"Path": f"edited-{len(chain.sent())}"}
        assert chain.send().code == 0
    assert chain.sent() == through(9)


def test_a_step_that_has_not_run_cannot_be_followed(work: Workspace, api: Api) -> None:
    outcome = work.run({}, "--url", api.url, "--state", "state.json", "--follow", "reader")
    assert outcome.code == 2 and "isn't the state of a step that has run with --output" in outcome.stderr


def test_one_run_catches_up_with_several_files(work: Workspace, chain: Chain) -> None:
    for count, name in [(2, "a"), (2, "b"), (0, "empty"), (2, "c"), (2, "a"), (2, "d")]:
        chain.read(count, name)
    (work.folder / "empty").unlink()
    assert chain.send("--dry-run").stdout.count("\n") == 2
    chain.refused, chain.step = 6, {"ErrorHandling": {"Functional": {"AcceptanceNumber": -1}}}
    assert chain.send("--summary", "summary", "--output", "out").code == 3
    assert work.json("summary")["Rows"] == {"Input": 10, "Delivered": 9, "Rejected": 1, "Unknown": 0, "NotSent": 0}
    assert (len(work.lines("out")), chain.send().code, chain.sent()) == (9, 0, through(13))


def test_a_failure_in_an_earlier_file_holds_back_the_later_ones(chain: Chain) -> None:
    for name in "bc":
        chain.read(2, name)
    chain.refused = 4
    assert (chain.send().code, chain.sent()) == (1, through(4))
    assert (chain.send().code, chain.sent()) == (0, through(7))


@pytest.mark.parametrize("counts, code", [([1, 2], 3), ([1, 0], 1)])
def test_a_file_that_delivers_nothing_holds_nothing_back(chain: Chain, counts: list[int], code: int) -> None:
    for count, name in zip(counts, "bc"):
        chain.read(count, name)
    chain.refused, chain.step = 4, {"ErrorHandling": {"Functional": {"AcceptanceNumber": -1}}}
    assert (chain.send().code, chain.sent()) == (code, through(3 + sum(counts)))


@pytest.mark.parametrize("has_failed", [False, True])
def test_restart_for_a_later_file_keeps_the_place_in_this_one(work: Workspace, chain: Chain, has_failed: bool) -> None:
    chain.read(3)
    if has_failed:
        chain.refused = 5
        assert chain.send().code == 1
    for name in "bc":
        chain.read(1, name)
    (work.folder / "b").unlink()
    assert (chain.send("--restart").code, chain.sent()) == (0, [*through(6), 8])


@pytest.mark.parametrize("is_put_back", [False, True])
def test_missing_files_are_asked_for(chain: Chain, is_put_back: bool) -> None:
    for name in "abcda":
        chain.read(1, name)
    for name in "bd":
        chain.move(name, f"archive/{name}")
    for code in (1, 2):
        outcome = chain.send()
        assert outcome.code == code and "/b, /" in outcome.stderr and "/d have been taken" in outcome.stderr
    for name in "bd" if is_put_back else "":
        chain.move(f"archive/{name}", f"{name}.back")
    outcome = chain.send(*([] if is_put_back else ["--restart"]))
    assert outcome.code == 0 and ("going on without those rows" in outcome.stderr) != is_put_back
    assert (chain.send().code, chain.sent()) == (0, through(8) if is_put_back else [1, 2, 3, 4, 6, 8])


def test_files_that_are_moved_aside_are_found(work: Workspace, api: Api) -> None:
    chain = Chain(work, api)
    chain.read(0)
    assert chain.send().code == 0
    for number in range(3):
        chain.read(2, "a", "--restart")
        chain.move("a", f"a.{number}")
    assert (chain.send().code, chain.sent()) == (0, through(6))


def test_a_new_file_with_the_same_rows_is_sent_again(work: Workspace, chain: Chain) -> None:
    assert work.sim("checkpoint", "reset", "--state", "reader").code == 0
    chain.read(1, "b")
    assert (chain.send().code, chain.sent()) == (0, [1, 2, 3, 1, 2, 3, 4])


def test_a_run_over_another_input_costs_no_row(work: Workspace, chain: Chain) -> None:
    for name in "ab":
        chain.read(2, name)
    assert [chain.send("--input", work.write("other", [{"ID": 99}])).code, chain.send().code] == [0, 0]
    assert chain.sent() == [1, 2, 3, 99, 4, 5, 6, 7]


def test_a_load_of_the_file_may_become_a_follower(work: Workspace, api: Api) -> None:
    chain = Chain(work, api)
    for flags in (["--input", "a"], []):
        chain.read(2)
        assert chain.send(*flags).code == 0
    assert chain.sent() == through(4)


@pytest.mark.parametrize("gone, sent", [("a", [2, 3]), ("b", [1, 3])])
def test_a_first_run_takes_the_former_files_that_are_left(work: Workspace, api: Api, gone: str, sent: list) -> None:
    chain = Chain(work, api)
    for name in "abc":
        chain.read(1, name)
    (work.folder / gone).unlink()
    outcome = chain.send()
    assert (outcome.code, chain.sent()) == (0, sent) and f"/{gone} have been taken" in outcome.stderr


def test_the_other_steps_state_is_restored_from_before_a_rotation(work: Workspace, chain: Chain) -> None:
    chain.read(1, "b")
    copy = work.text("reader")
    chain.read(0, "c")
    assert chain.send().code == 0
    (work.folder / "a").unlink()
    work.write("reader", copy)
    for name in "bc":
        chain.read(2, name)
    assert (chain.send().code, chain.sent()) == (0, through(8))


def test_saved_answers_are_not_replaced_within_a_run(work: Workspace, chain: Chain) -> None:
    for name in "bc":
        chain.read(2, name)
    assert "left for another run" in chain.send("--save-content", "answer-{row}").stderr
    assert chain.sent() == through(5)
    assert (chain.send("--save-content", "answer-{row}").code, chain.sent()) == (0, through(7))


def test_a_follower_may_be_a_hundred_files_behind_and_no_more(work: Workspace, chain: Chain) -> None:
    for number in range(100):
        chain.read(int(number % 40 == 0), f"b{number}")
    assert (chain.send().code, chain.sent()) == (0, through(6))
    for number in range(101):
        chain.read(0, f"c{number}")
    outcome = chain.send()
    assert outcome.code == 2 and "more than 100 files" in outcome.stderr
    (work.folder / "state.json").unlink()
    outcome = chain.send()
    assert outcome.code == 0 and "has forgotten any before" in outcome.stderr


def test_the_other_steps_state_is_replaced_by_a_new_one(work: Workspace, chain: Chain) -> None:
    (work.folder / "reader").unlink()
    del chain.feed.records[:]
    for name in "bc":
        chain.read(1, name)
    assert (chain.send().code, chain.sent()) == (0, [1, 2, 3, 1, 2])


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_reads_rotations_and_sends(chain: Chain, seed: int) -> None:
    chance = random.Random(seed)
    for _ in range(40):
        if chance.random() < 0.7:
            chain.read(chance.randrange(3), chance.choice("abcd"))
        else:
            chain.refused = chance.randrange(len(chain.feed.records) + 9)
            assert chain.send().code in (0, 1)
    chain.refused = 0
    assert (chain.send().code, chain.sent()) == (0, through(len(chain.feed.records)))


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("new", [["b"], ["a", "--restart"]])
def test_the_rest_of_a_moved_file_is_asked_for_and_sent_once(chain: Chain, is_edited: bool, new: list) -> None:
    chain.read(2)
    chain.move("a", "archive/a")
    chain.read(2, *new)
    chain.read(2, "c")
    chain.step = {"Path": "edited"} if is_edited else {}
    refused = chain.send()
    assert refused.code == 2 and "not all rows that" in refused.stderr
    assert [chain.send("--input", "archive/a").code, chain.send().code] == [0, 0]
    assert chain.sent() == through(9)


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
    for old, new in ("bc", "cd"):
        chain.move(old, new)
        chain.read(1, new)
    assert (chain.send().code, chain.sent()) == (0, through(9))


def test_the_other_step_may_come_back_to_an_earlier_file(work: Workspace, chain: Chain) -> None:
    for name in "bcabca":
        chain.read(2, name)
        assert [chain.send().code, chain.send().code] == [0, 0]
    work.write("b", "")
    chain.read(2, "b")
    assert chain.send().code == 0
    assert chain.sent() == through(17)
