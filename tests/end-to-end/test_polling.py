"""Polling and paging through host-sim: crashes, signals, virtual time and tasks on the embedded platform."""
import signal
import subprocess
import threading
from typing import Any

import pytest

from harness import ENVIRONMENT, HOST_SIM, ROOT, Api, Request, Workspace, wait_until

STATUS = "json_path(SYS.RESPONSE_PAYLOAD, '$.Status')"


def polling_step(**polling: Any) -> dict:
    return {"OutputFormat": "JSON", "SuccessCondition": f"{STATUS} == 'FinishedSuccess'",
            "Polling": {"Expressions": {"id": "json_path(SYS.RESPONSE_PAYLOAD, '$.ID')"},
                        "Request": {"Path": "/#{id}"}, "Condition": f"{STATUS} IN ('Scheduled', 'InProgress')",
                        "Interval": 0.02, "Termination": {"Method": "DELETE", "Path": "/#{id}"}, **polling}}


def serve_jobs(api: Api) -> threading.Event:
    """A job has the ID that was posted, and runs until the event is set."""
    done = threading.Event()

    def answer(request: Request) -> Any:
        if request.method == "POST":
            return 202, request.body
        return 200, {"Status": "FinishedSuccess" if done.is_set() else "InProgress", "Job": request.target}

    api.answer = answer
    return done


def calls(api: Api, method: str) -> list[str]:
    return [request.target for request in api.requests if request.method == method]


@pytest.mark.parametrize("rows", [[{"ID": 1}, {"ID": 2}, {"ID": 3}], None])
def test_after_kill_9_in_mid_poll_the_same_command_reattaches(work: Workspace, api: Api, rows: Any) -> None:
    done = serve_jobs(api)
    step = {**polling_step(), "Concurrency": 3, "Data": "${input}" if rows else '{"ID": 1}'}
    command = ["run", work.write("step.json", step), "--url", api.url, "--state", "state.json", "--output", "out.jsonl",
               *(["--input", work.write("rows.jsonl", rows)] if rows else [])]
    jobs = ["/1", "/2", "/3"] if rows else ["/1"]
    for _ in range(2):
        polls = len(calls(api, "GET"))
        process = work.start(*command)
        wait_until(lambda: all(calls(api, "GET")[polls:].count(job) > 20 for job in jobs), "polls of each job")
        process.kill()
        process.communicate()
    done.set()
    assert work.sim(*command).code == 0
    assert [row["ContentJSON"]["Job"] for row in work.lines("out.jsonl")] == jobs
    assert len(calls(api, "POST")) == len(jobs)
    assert calls(api, "DELETE") == []


def test_ctrl_c_terminates_the_job(work: Workspace, api: Api) -> None:
    serve_jobs(api)
    process = work.start("run", work.write("step.json", {**polling_step(), "Data": '{"ID": 7}'}), "--url", api.url,
                         "--rejects", "rejects.jsonl")
    wait_until(lambda: calls(api, "GET"), "a poll")
    process.send_signal(signal.SIGINT)
    assert "Termination answered 200" in process.communicate()[1]
    assert process.returncode == 130
    assert calls(api, "DELETE") == ["/7"]
    assert [reject["Outcome"] for reject in work.lines("rejects.jsonl")] == ["unknown"]


def test_thirty_days_are_rehearsed_on_virtual_time(work: Workspace, api: Api) -> None:
    serve_jobs(api)
    outcome = work.run(polling_step(Interval=6 * 3600, Timeout=30 * 86400), "--url", api.url, "--virtual-time",
                       "--summary", "summary.json", rows=[{"ID": 7}])
    assert outcome.code == 1
    assert work.json("summary.json")["Status"] == "FailedTimeout"
    assert [len(calls(api, method)) for method in ("POST", "GET", "DELETE")] == [1, 120, 1]


def test_the_agent_files_floors_refuse_a_step(work: Workspace) -> None:
    agent = work.write("agent.json", {"MinPollInterval": 60})
    outcome = work.run(polling_step(), "--agent", agent, "--local", "platform")
    assert outcome.code == 2
    assert "Polling.Interval: must be at least 60" in outcome.stderr


@pytest.mark.parametrize("status, code, shown", [(200, 0, "FinishedSuccess"), (400, 1, "'FailedConnector'")])
def test_an_asynchronous_task_of_the_platform_is_polled(work: Workspace, api: Api, status: int, code: int,
                                                        shown: str) -> None:
    api.answer = lambda request: (status, {})
    agent = work.write("agent.json", {
        "Endpoints": [{"Company": "acme", "Slug": "jobs", "Task": "send", "Asynchronous": True},
                      {"Name": "api", "Url": api.url}],
        "Operations": [{"Name": "send", "Step": work.write("send.json", {"Endpoint": "api"})}]})
    outcome = work.run({**polling_step(), "Endpoint": "acme/jobs"}, "--agent", agent, "--local", "platform",
                       rows=[{"Note": "<&>"}])
    assert outcome.code == code
    assert shown in outcome.stderr
    assert api.bodies == [{"Note": "<&>"}]


def test_after_kill_9_between_pages_each_page_is_output_once(work: Workspace, api: Api) -> None:
    killed = threading.Event()

    def answer(request: Request) -> Any:
        page = int(request.target[1:])
        if page == 3:
            killed.wait()
        return 200, [page], {"Link": f'</{page + 1}>; rel="next"'} if page < 4 else {}

    api.answer = answer
    step = work.write("step.json", {"RequestType": "get", "Emit": "records", "Paging": {"NextUrl": "link"}})
    command = ["run", step, "--url", api.url + "/1", "--state", "state.json", "--output", "out.jsonl"]
    process = work.start(*command)
    wait_until(lambda: "/3" in calls(api, "GET"), "the third page")
    process.kill()
    process.communicate()
    killed.set()
    assert work.sim(*command).code == 0
    assert work.lines("out.jsonl") == [1, 2, 3, 4]


@pytest.mark.parametrize("example, shown, times", [
    ("export", '"Net": 25.50', 1),
    ("paging", "<getTasksResponse>", 3),
    ("wait-for-status", '"StatusCode":"201"', 3),
    ("task-services", "crm-20260812", 2),
])
def test_the_example_shows_its_result(example: str, shown: str, times: int) -> None:
    path = f"{HOST_SIM.rpartition('/')[0]}:{ENVIRONMENT['PATH']}"
    output = subprocess.check_output([ROOT / "host-sim/examples" / example / "run.sh"], text=True,
                                     env={**ENVIRONMENT, "PATH": path})
    assert output.count(shown) == times
