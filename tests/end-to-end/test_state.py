"""--state with a load: resuming, the result files, and a machine that lets the run down."""
import ctypes
import json
import os
import resource
import shutil
import threading
from typing import Any, Optional

import pytest

from harness import ROOT, Api, Outcome, Request, Workspace, wait_until
from records import FILES, NEW_DATA, Feed, check_against, checked_state, ids_in, numbered, through

STEP = {"Emit": "records"}


def echo(request: Request) -> Any:
    return 200, [json.loads(request.body)]


def kill_at_first_request(work: Workspace, api: Api, step_file: str, *flags: str) -> None:
    started: list = []
    api.answer = lambda request: wait_until(lambda: started, "the run") or started[0].kill()
    started.append(work.start("run", step_file, "--url", api.url, *FILES, *flags))
    started[0].communicate()


class Load:
    """A load whose server echoes each row."""

    def __init__(self, work: Workspace, api: Api):
        self.work, self.api = work, api
        api.answer = echo

    def run(self, rows: Optional[list], *flags: str, step: dict = STEP, **options: Any) -> Outcome:
        return self.work.run(step, "--url", self.api.url, *FILES, *flags, rows=rows, **options)

    def fail_at(self, number: int, rows: list, step: dict = STEP) -> None:
        self.api.answer = lambda request: (400, {}) if json.loads(request.body)["ID"] == number else echo(request)
        assert self.run(rows, step=step).code == 1
        self.api.answer = echo

    def sent(self) -> list[int]:
        return [body["ID"] for body in self.api.bodies]

    def accounted(self) -> list[int]:
        return sorted(ids_in(self.work.lines("out.jsonl")) + [row["Row"] for row in self.work.lines("rejects.jsonl")])


@pytest.fixture
def load(work: Workspace, api: Api) -> Load:
    return Load(work, api)


def test_the_same_command_finishes_a_failed_run_and_then_sends_nothing(work: Workspace, load: Load) -> None:
    load.fail_at(2, numbered(1, 5))
    assert load.accounted() == [1, 2] and not checked_state(work)["Load"]["Finished"]
    assert load.run(numbered(1, 5), step={**STEP, "Timeout": 500, "Concurrency": 1}).code == 0
    assert load.run(numbered(1, 5), "--summary", "summary.json").code == 0
    assert work.json("summary.json")["Status"] == "NothingToProcess"
    assert load.sent() == load.accounted() == through(5)


def test_after_a_finished_run_added_rows_are_sent_and_another_input_starts_afresh(load: Load) -> None:
    load.run(numbered(1, 2))
    load.run(numbered(1, 4))
    assert load.sent() == through(4)
    assert "starts from row 1" in load.run(numbered(3, 5)).stderr
    assert load.sent() == through(4) + [3, 4, 5]


def test_another_input_or_body_is_refused_until_restart(work: Workspace, api: Api, load: Load) -> None:
    keyed = {**STEP, "IdempotencyHeader": "Key"}
    load.fail_at(2, numbered(1, 3), keyed)
    before = work.text("state.json")
    for rows, step in ((numbered(2, 4), keyed), (numbered(1, 1), keyed), (numbered(1, 3), {**keyed, "Data": "{}"})):
        refused = load.run(rows, step=step)
        assert refused.code == 2 and "--restart" in refused.stderr
    assert work.text("state.json") == before
    assert load.run(numbered(1, 3), "--restart", step=keyed).code == 0
    assert load.sent() == [1, 2, 1, 2, 3]
    assert len({request.headers["Key"] for request in api.requests}) == 5


@pytest.mark.parametrize("mended", [True, False])
def test_a_bad_row_that_ended_a_run_can_be_mended_or_left(work: Workspace, load: Load, mended: bool) -> None:
    step = {**STEP, "Data": '{"ID": ${input.ID}}'}
    rows = [{"ID": 1}, {"Typo": 2}, {"ID": 3}]
    assert load.run(rows, step=step).code == 1
    assert load.accounted() == [1, 2]
    assert load.run(numbered(1, 3) if mended else rows, step=step).code == (0 if mended else 3)
    assert load.sent() == ([1, 2, 3] if mended else [1, 3])
    assert load.accounted() == through(3)
    assert len(work.lines("rejects.jsonl")) == (0 if mended else 1)


def test_the_input_is_still_known_after_a_rerun_that_failed_early(work: Workspace, load: Load) -> None:
    # The rerun saves before it has read as far as the run before it got.
    rows = [{"ID": number, "Text": "x" * 20_000} for number in through(100)]
    step = {**STEP, "Data": '{"ID": ${input.ID}}', "IdempotencyHeader": "Key"}
    kill_at_first_request(work, load.api, work.write("step.json", {**step, "Concurrency": 100}), "--input",
                          work.write("rows.jsonl", rows))
    assert checked_state(work)["Checkpoint"]["Reserved"] == [[1, 100]]

    load.fail_at(1, rows, step)
    assert load.run(rows, step=step).code == 0
    assert load.accounted() == through(100)


def test_a_step_with_no_input_makes_its_call_on_each_run(work: Workspace, api: Api) -> None:
    for _ in range(2):
        assert work.run({"RequestType": "get"}, "--url", api.url, *FILES).code == 0
    assert len(work.lines("out.jsonl")) == 2 and checked_state(work)["Load"]["Hash"] == ""


def test_a_pipe_cant_be_resumed(load: Load) -> None:
    refused = load.run(None, "--input", "-", stdin="{}\n")
    assert (refused.code, load.sent()) == (2, []) and "not a pipe" in refused.stderr


def test_a_state_in_use_gives_75(work: Workspace, api: Api, load: Load) -> None:
    release = threading.Event()
    api.answer = lambda request: release.wait() and echo(request)
    first = work.start("run", work.write("first.json", STEP), "--url", api.url, *FILES, "--input",
                       work.write("first.jsonl", numbered(1, 1)))
    try:
        wait_until(lambda: api.requests, "the first run's request")
        (work.folder / "link.json").symlink_to("state.json")
        assert load.run(numbered(1, 1)).code == 75
        assert work.sim("checkpoint", "reset", "--state", "link.json").code == 75
        assert work.sim("checkpoint", "show", "--state", "state.json").code == 0
    finally:
        release.set()
        first.communicate()
    assert (first.returncode, load.sent(), load.accounted()) == (0, [1], [1])


def test_a_state_keeps_its_link_and_permissions_and_must_be_a_file(work: Workspace, load: Load) -> None:
    real, link = work.folder / work.write("kept/real.json", ""), work.folder / "state.json"
    real.chmod(0o600)
    link.symlink_to("kept/real.json")
    load.run(numbered(1, 1))
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600
    assert checked_state(work)["Output"]["Path"] == "../out.jsonl"

    link.unlink()
    os.mkfifo(link)
    assert "must be a regular file" in load.run(numbered(1, 1)).stderr


@pytest.mark.parametrize("damage", [lambda text: text[:-30], lambda text: text.replace('"LastRow":2', '"LastRow":3'),
                                    lambda text: "\0" * len(text), lambda text: "[]", lambda text: '{"Other": 1}'])
def test_a_damaged_state_is_refused_and_left_alone(work: Workspace, load: Load, damage: Any) -> None:
    load.fail_at(2, numbered(1, 3))
    good = work.text("state.json")
    work.write("state.json", damage(good))
    refused = load.run(numbered(1, 3))
    assert refused.code == 2 and "state.json is damaged" in refused.stderr
    assert work.text("state.json") == damage(good)
    work.write("state.json", good)
    assert load.run(numbered(1, 3)).code == 0
    assert load.sent() == load.accounted() == through(3)


def test_a_later_format_is_refused_and_reset_replaces_it(work: Workspace, load: Load) -> None:
    work.write("state.json", {"StateFormat": 3})
    assert "from a later version" in load.run(numbered(1, 1)).stderr
    assert work.sim("checkpoint", "reset", "--state", "state.json").code == 0
    assert load.run(numbered(1, 1)).code == 0


@pytest.mark.parametrize("content", ["", '{"ID":1}\n{"I', '{"ID":7}\n{"ID":8}\n{"ID":9}\n'])
def test_an_output_that_is_shorter_or_was_replaced_needs_restart(work: Workspace, api: Api, content: str) -> None:
    api.answer = feed = Feed()
    feed.add(2)
    work.run(NEW_DATA, "--url", api.url, *FILES)
    work.write("out.jsonl", content)
    feed.add(1)
    refused = work.run(NEW_DATA, "--url", api.url, *FILES)
    assert refused.code == 2 and "out.jsonl is shorter" in refused.stderr
    assert work.run(NEW_DATA, "--url", api.url, *FILES, "--restart").code == 0
    *old, new = work.text("out.jsonl").splitlines()
    assert old == content.splitlines() and json.loads(new)["ID"] == 3


def test_lines_that_someone_else_appended_are_moved_aside(work: Workspace, load: Load) -> None:
    load.run(numbered(1, 1))
    work.write("out.jsonl", work.text("out.jsonl") + "a note\n")
    assert "out.jsonl.cut" in load.run(numbered(1, 2)).stderr
    assert (load.accounted(), work.text("out.jsonl.cut")) == ([1, 2], "a note\n")


def cut_off_read(work: Workspace, api: Api, committed: int) -> None:
    """Leaves out.jsonl as a kill does: with one and a half records past the state's mark. The API has one more."""
    api.answer = feed = Feed()
    feed.add(committed)
    assert work.run(NEW_DATA, "--url", api.url, *FILES).code == 0
    feed.add(3)
    kill_at_first_request(work, api, "step.json")
    work.write("out.jsonl", work.text("out.jsonl") + json.dumps(feed.records[committed]) + '\n{"I')
    api.answer = feed


@pytest.mark.parametrize("committed", [0, 2])
@pytest.mark.parametrize("output", [["moved"], ["new"], ["out.jsonl", "--restart"]])
def test_a_file_that_was_renamed_after_a_kill_is_still_cut_back(work: Workspace, api: Api, committed: int,
                                                                output: list[str]) -> None:
    cut_off_read(work, api, committed)
    work.write("copy", copy := work.text("out.jsonl"))
    (work.folder / "out.jsonl").rename(work.folder / "moved")
    assert work.run(NEW_DATA, "--url", api.url, "--state", "state.json", "--output", *output).code == 0
    assert ids_in([row for name in {"moved", output[0]} for row in work.lines(name)]) == through(committed + 3)
    assert work.text("copy") == copy


def test_a_run_may_go_on_in_a_copy_after_a_kill(work: Workspace, api: Api) -> None:
    cut_off_read(work, api, 2)
    work.write("elsewhere/copy", work.text("out.jsonl"))
    assert work.run(NEW_DATA, "--url", api.url, "--state", "state.json", "--output", "elsewhere/copy").code == 0
    assert ids_in(work.lines("elsewhere/copy")) == through(5) and work.text("elsewhere/copy.cut").endswith('{"I')


@pytest.mark.parametrize("committed", [0, 2])
def test_a_file_that_is_gone_after_a_kill_is_named(work: Workspace, api: Api, committed: int) -> None:
    cut_off_read(work, api, committed)
    (work.folder / "out.jsonl").unlink()
    work.write("other", '{"ID":99}\n')
    outcome = work.run(NEW_DATA, "--url", api.url, "--state", "state.json", "--output", "other")
    assert outcome.code == 0 and "out.jsonl is gone" in outcome.stderr
    assert ids_in(work.lines("other")) == [*through(committed + 3)[committed:], 99]


def files_up_to(size: int) -> dict:
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.mark.parametrize("size, full", [(100, "state.json"), (400, "state.json"), (3000, "out.jsonl")])
def test_a_full_disk_fails_a_load_and_the_next_run_loses_nothing(work: Workspace, load: Load, size: int,
                                                                 full: str) -> None:
    failed = load.run(numbered(1, 400), **files_up_to(size))
    assert failed.code in (1, 2) and f"can't write {full}" in failed.stderr
    assert not (work.folder / "state.json.new").exists()
    assert load.run(numbered(1, 400)).code == (3 if full == "out.jsonl" else 0)
    assert load.accounted() == through(400)
    assert len(load.sent()) == len(set(load.sent()))


@pytest.mark.parametrize("size", [700, 3000])
def test_a_full_disk_fails_a_read_and_the_next_run_loses_nothing(work: Workspace, api: Api, size: int) -> None:
    api.answer = feed = Feed()
    feed.add(200)
    step = {**NEW_DATA, "NewData": {"PageSize": 10, "Lookback": 1}}
    failed = work.run(step, "--url", api.url, *FILES, **files_up_to(size))
    assert failed.code == 1 and "can't write" in failed.stderr
    assert work.run(step, "--url", api.url, *FILES).code == 0
    assert ids_in(work.lines("out.jsonl")) == through(200)


def test_a_read_may_go_on_into_a_pipe(work: Workspace, api: Api) -> None:
    api.answer = feed = Feed()
    for output, printed in [("out.jsonl", []), ("/dev/stdout", [3, 4])]:
        feed.add(2)
        outcome = work.run(NEW_DATA, "--url", api.url, "--state", "state.json", "--output", output)
        assert (outcome.code, ids_in(outcome.rows)) == (0, printed)


def test_a_closed_pipe_fails_a_read_and_the_next_run_loses_nothing(work: Workspace, api: Api) -> None:
    api.answer = feed = Feed()
    feed.add(5)
    reader, writer = os.pipe()
    os.close(reader)
    failed = work.run(NEW_DATA, "--url", api.url, "--state", "state.json", stdout=writer)
    os.close(writer)
    assert failed.code == 1 and "can't write standard output: Broken pipe" in failed.stderr
    assert ids_in(work.run(NEW_DATA, "--url", api.url, "--state", "state.json").rows) == through(5)


def obey_permissions() -> None:
    """Makes the child give up root's right to write anywhere. For any other user it fails, harmlessly."""
    pr_capbset_drop, cap_dac_override = 24, 1
    ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0)


@pytest.mark.parametrize("has_run", [False, True])
def test_an_unwritable_folder_is_refused_before_anything_is_sent(work: Workspace, load: Load, has_run: bool) -> None:
    if has_run:
        load.run(numbered(1, 1))
    work.write("step.json", STEP)
    work.write("rows.jsonl", "")
    work.folder.chmod(0o555)
    refused = load.run(numbered(1, 2), preexec_fn=obey_permissions)
    work.folder.chmod(0o755)
    assert refused.code == 2 and "state.json" in refused.stderr and "Permission denied" in refused.stderr
    assert len(load.sent()) == has_run
    assert load.run(numbered(1, 2)).code == 0
    assert load.sent() == load.accounted() == [1, 2]


def test_a_state_of_format_1_still_opens(work: Workspace, load: Load) -> None:
    # Row 1 was delivered, row 2 rejected, and the run killed while row 3 was under way.
    shutil.copytree(ROOT / "tests/fixtures/format-1/killed-load", work.folder, dirs_exist_ok=True)
    checked_state(work)
    # The state is bound to its URL, so the test's server stands in as a proxy.
    work.environment["http_proxy"] = load.api.url
    resumed = work.sim("run", "step.json", "--url", "http://fixture.invalid/rows", "--input", "rows.jsonl", *FILES)
    assert resumed.code == 3, resumed.stderr
    assert (load.sent(), ids_in(work.lines("out.jsonl"))) == ([4], [1, 4])
    assert [(row["Row"], row["Outcome"]) for row in work.lines("rejects.jsonl")] == [(2, "rejected"), (3, "unknown")]


@pytest.mark.parametrize("version", [1, 2])
def test_a_follower_of_each_format_goes_on_where_it_ended(work: Workspace, load: Load, version: int) -> None:
    # It has sent rows 1 and 2, and the step that it follows has committed row 3 since.
    shutil.copytree(ROOT / f"tests/fixtures/format-{version}/follower", work.folder, dirs_exist_ok=True)
    checked_state(work)
    work.environment["http_proxy"] = load.api.url
    for _ in range(2):
        resumed = work.sim("run", "step.json", "--url", "http://fixture.invalid/rows", "--follow", "read.state", *FILES)
        assert resumed.code == 0, resumed.stderr
    assert (load.sent(), load.accounted()) == ([3], [1, 2, 3])


@pytest.mark.parametrize("kind", ["new-data", "load"])
def test_the_kept_checkpoints_fit_the_schema(kind: str) -> None:
    check_against("checkpoint", json.loads((ROOT / f"tests/fixtures/format-1/{kind}-checkpoint.json").read_text()))
