"""The task services of `host-sim serve`, asked with curl. Operations and event handlers are real plugin runs."""
import json
import secrets
import subprocess
import threading
from typing import Any, Iterator
from xml.etree.ElementTree import Element, fromstring

import pytest

from harness import ENVIRONMENT, Api, Request, Workspace, free_port, wait_until

# The sample requests, as the services' manual prints them.
LOAD = """<invokeLoadOperation>
  <name>crm_in</name>   <!-- load operation name -->
  <parameters>          <!-- zero or more parameters -->
    <parameter name="fileSuffix" value="20110812"/>
  </parameters>
</invokeLoadOperation>"""
MULTI_LOAD = """<invokeMultiLoadOperation>
  <operations>
    <operation>crm_full</operation>
    <operation>life_full</operation>
  </operations>
  <parameters>
    <parameter name="someParam" value="someValue" />
  </parameters>
</invokeMultiLoadOperation>"""
EXPORT = """<invokeExportOperation>
  <name>full</name>     <!-- export operation name -->
  <parameters>          <!-- zero or more parameters -->
    <parameter name="referenceTransactionId" value="6226117"/>
  </parameters>
</invokeExportOperation>"""
GET_TASKS = """<getTasks>
    <offset>0</offset>  <!-- support for paging, default value is 0 -->
    <count>50</count>   <!-- how many tasks to return, default value is 50 -->
</getTasks>"""
GET_TASK_STATUS = """<getTaskStatus>
  <taskId>202</taskId>
</getTaskStatus>"""

ROWS = [{"N": 1}, {"N": 2}, {"N": 3}]


class Platform:
    """`host-sim serve`, which can be killed and started again. Its operations and handlers call `api`, or itself."""

    def __init__(self, work: Workspace, api: Api):
        self.work = work
        self.port = free_port()
        self.curl_flags: list[str] = []
        self.process: Any = None
        self.agent: dict[str, Any] = {
            "Endpoints": [{"Name": "api", "Url": api.url}, {"Name": "listener", "Url": api.url + "/events"},
                          {"Name": "store", "Company": "acme", "Slug": "store"},
                          {"Name": "history", "Company": "acme", "Slug": "history"}],
            "Operations": [], "EventHandlers": []}
        self.operation("rows", {"Endpoint": "api", "Path": "/rows", "Emit": "records"})

    def operation(self, name: str, step: dict, **more: Any) -> None:
        self.work.write(f"agent/{name}.json", step)
        self.agent["Operations"].append({"Name": name, "Step": f"{name}.json", **more})

    def handler(self, endpoint: str) -> None:
        self.agent["EventHandlers"].append({"Name": endpoint, "Endpoint": endpoint})

    def start(self, *flags: str, agent: str = "agent/agent.json") -> None:
        """Kills the process before it, if there is one."""
        self.kill()
        self.process = self.work.start("serve", "--local", "data", "--agent", self.work.write(agent, self.agent),
                                       "--port", self.port, *flags, stderr=None)
        assert self.process.stdout.readline() == f"http://127.0.0.1:{self.port}\n"

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def curl(self, path: str, *flags: str) -> str:
        command = ["curl", "-sS", *self.curl_flags, *flags, f"http://127.0.0.1:{self.port}{path}"]
        return subprocess.check_output(command, env=ENVIRONMENT, text=True)

    def ask(self, request: str) -> Element:
        service = fromstring(request).tag
        answer = fromstring(self.curl("/xmlRpcOverHttp/" + service, "-d", request))
        assert answer.tag == service + "Response"
        return answer

    def invoke(self, name: str) -> str:
        return self.ask(f"<invokeLoadOperation><name>{name}</name></invokeLoadOperation>").findtext("taskId")

    def about(self, task: str, service: str = "getTaskStatus") -> Element:
        return self.ask(f"<{service}><taskId>{task}</taskId></{service}>")

    def progress(self, task: str, service: str = "getTaskStatus") -> str:
        """The task's status, and its handlers' states."""
        answer = self.about(task, service)
        return " ".join([answer.findtext("status"), *(state.text for state in answer.iter("state"))])

    def reaches(self, task: str, progress: str) -> None:
        wait_until(lambda: self.progress(task) == progress, progress)

    def records(self, slug: str) -> list[Any]:
        return [record["Data"] for record in json.loads(self.curl("/api/endpoint/acme/default-group/" + slug))]


@pytest.fixture
def platform(work: Workspace, api: Api) -> Iterator[Platform]:
    api.answer = lambda request: (200, ROWS)
    served = Platform(work, api)
    yield served
    served.kill()


def hold(api: Api, held: Any) -> threading.Event:
    """Requests with this target or body get no answer until the event is set."""
    gate = threading.Event()

    def answer(request: Request) -> Any:
        if held in (request.target, json.loads(request.body)):
            gate.wait(60)
        return 200, ROWS

    api.answer = answer
    return gate


def events(api: Api) -> list[tuple[int, str]]:
    return [(json.loads(request.body)["N"], request.headers["Idempotency-Key"])
            for request in api.requests if request.target == "/events"]


def tags(element: Element) -> list[str]:
    return [child.tag for child in element]


def test_each_sample_request_gets_its_documented_answer(platform: Platform, work: Workspace) -> None:
    work.write("agent/people.csv", "Name\r\n'; --\r\n<&>\r\n")
    platform.operation("crm_in", {"Endpoint": "store", "Data": "[${input.Name}, ${fileSuffix}]"}, Input="people.csv")
    platform.operation("crm_full", {"Endpoint": "store", "Data": '["crm", ${someParam}]'})
    platform.operation("life_full", {"Endpoint": "store", "Data": '["life"]'})
    platform.operation("full", {"Endpoint": "store", "RequestType": "get", "Emit": "records"}, Kind="export",
                       Output="export.jsonl")
    platform.handler("history")
    platform.start()
    invoked = [platform.ask(request) for request in (LOAD, MULTI_LOAD, EXPORT)]
    assert [tags(answer) for answer in invoked] == [["taskId"]] * 3
    platform.reaches("3", "FINISHED_OK PUBLISHED")

    loaded = [["'; --", "20110812"], ["<&>", "20110812"], ["crm", "someValue"], ["life"]]
    assert platform.records("store") == loaded
    assert [record["Data"] for record in work.lines("agent/export.jsonl")] == loaded
    assert platform.records("history")[4:] == work.lines("agent/export.jsonl")

    listed = platform.ask(GET_TASKS).findall("tasks/task")
    assert [tags(task) for task in listed] == [["id", "typeId", "status"]] * 3
    assert [task.findtext("id") for task in listed] == ["3", "2", "1"]
    assert [task.findtext("typeId") for task in listed[1:]] == ["multiLoad.batchLoad.crm_full+batchLoad.life_full",
                                                                "batchLoad.crm_in"]
    second_page = platform.ask("<getTasks><offset>1</offset><count>2</count></getTasks>")
    assert [task.text for task in second_page.iter("id")] == ["1"]

    found, missing = platform.about("1"), platform.ask(GET_TASK_STATUS)
    assert tags(found) == tags(missing) == ["id", "typeId", "status", "eventHandlerTasks"]
    assert tags(found.find("eventHandlerTasks/task")) == ["name", "id", "state"]
    assert [field.text for field in missing] == [None, None, "NOT_FOUND", None]


def test_a_run_that_fails_or_is_refused_fails_its_task_with_the_cause(platform: Platform, api: Api) -> None:
    api.answer = lambda request: (400, b"<too & late>")
    platform.operation("typo", {"Endpoint": "api", "Timeot": 1})
    platform.operation("torn", {})
    platform.work.write("agent/torn.json", "{")
    platform.handler("history")
    platform.start()
    for name, cause in [("rows", "answered 400: <too & late>"), ("typo", "Timeot"), ("torn", "torn.json")]:
        task = platform.invoke(name)
        platform.reaches(task, "FINISHED_FAILURE")
        assert cause in platform.about(task).findtext("message")
    assert api.requests[0].headers["int-parent-taskrun-id"] == "1"


def test_an_abort_cancels_the_run(platform: Platform, api: Api) -> None:
    gate = hold(api, "/stop")
    stop = {"Method": "POST", "Path": "/stop", "Data": "{}"}
    platform.operation("job", {"Endpoint": "api",
                               "Polling": {"Request": {}, "Condition": "true", "Interval": 600, "Termination": stop}})
    platform.start()
    running, waiting = platform.invoke("job"), platform.invoke("rows")
    wait_until(lambda: api.requests, "the submission")
    assert [platform.progress(task) for task in (running, waiting)] == ["RUNNING", "WAITING"]
    assert platform.progress(waiting, "abortTask") == "ABORTED"
    assert platform.progress(running, "abortTask") == "ABORTING"
    gate.set()
    platform.reaches(running, "ABORTED")
    assert [request.target for request in api.requests] == ["/", "/stop"]


def test_after_a_crash_the_running_task_has_failed_and_waiting_ones_run(platform: Platform, api: Api) -> None:
    gate = hold(api, "/rows")
    platform.handler("history")
    platform.start()
    running, waiting = platform.invoke("rows"), platform.invoke("rows")
    wait_until(lambda: api.requests, "the first task's call")
    assert platform.progress(running) == "RUNNING RECEIVING"
    platform.kill()
    gate.set()
    platform.start()
    platform.reaches(waiting, "FINISHED_OK PUBLISHED")
    assert platform.progress(running) == "FINISHED_FAILURE CRASHED_RECEIVING"
    assert platform.records("history") == ROWS


def test_a_handler_that_crashed_while_publishing_finishes_with_the_same_keys(platform: Platform, api: Api) -> None:
    gate = hold(api, {"N": 2})
    platform.handler("listener")
    platform.handler("history")
    platform.start()
    task = platform.invoke("rows")
    wait_until(lambda: len(events(api)) == 2, "the second event")
    assert platform.progress(task) == "FINISHED_OK PUBLISHING READY"
    platform.start()
    assert platform.progress(task).split()[1] in ("CRASHED_PUBLISHING", "PUBLISHING")
    gate.set()
    platform.reaches(task, "FINISHED_OK PUBLISHED PUBLISHED")
    assert [number for number, key in sorted(set(events(api)))] == [1, 2, 3]
    assert platform.records("history") == ROWS


def test_a_row_that_a_handler_couldnt_publish_is_sent_after_a_restart(platform: Platform, api: Api) -> None:
    api.answer = lambda request: (400 if json.loads(request.body) == {"N": 2} else 200, ROWS)
    platform.handler("listener")
    platform.start()
    task = platform.invoke("rows")
    platform.reaches(task, "FINISHED_OK CRASHED_PUBLISHING")
    api.answer = lambda request: (200, {})
    platform.start()
    platform.reaches(task, "FINISHED_OK PUBLISHED")
    assert [number for number, key in events(api)] == [1, 2, 2, 3]
    assert len(set(events(api))) == 3


def test_rows_that_a_handler_resends_are_stored_once(platform: Platform, work: Workspace) -> None:
    platform.handler("history")
    platform.start("--faults", work.write("faults.json", {"Rules": [
        {"Method": "POST", "Path": "*/history", "Count": 1, "Connection": "lost-answer"},
        {"Method": "POST", "Path": "*/history", "Skip": 2, "Delay": 600}]}))
    task = platform.invoke("rows")
    wait_until(lambda: len(platform.records("history")) >= 2, "the second event")
    platform.start()
    platform.reaches(task, "FINISHED_OK PUBLISHED")
    assert platform.records("history") == ROWS


@pytest.mark.parametrize("padding", [0, 2 << 20])
def test_a_post_is_a_repeat_only_with_the_same_key_and_body(platform: Platform, work: Workspace, padding: int) -> None:
    def post(key: str, number: int) -> str:
        work.write("body.json", f"[{number}{' ' * padding}]")
        return platform.curl("/api/endpoint/acme/default-group/store", "-H", "Idempotency-Key: " + key,
                             "-d", f"@{work.folder}/body.json")

    platform.start()
    assert post("a", 1) == post("a", 1) != post("b", 1) != post("a", 2)
    assert platform.records("store") == [[1], [1], [2]]
    assert len(list(work.folder.glob("data/bodies/*"))) == (3 if padding else 0)


def test_events_that_were_damaged_on_disk_are_not_published(platform: Platform, api: Api, work: Workspace) -> None:
    gate = hold(api, "/events")
    platform.handler("listener")
    platform.handler("history")
    platform.start()
    task = platform.invoke("rows")
    platform.reaches(task, "FINISHED_OK PUBLISHING READY")
    platform.kill()
    gate.set()
    next(work.folder.glob("data/tasks/*.jsonl")).write_text("{}\n")
    platform.start()
    platform.reaches(task, "FINISHED_OK CORRUPTED CORRUPTED")
    assert platform.records("history") == []


def test_an_operation_that_reads_new_data_goes_on_where_it_ended(platform: Platform) -> None:
    platform.operation("new", {"Endpoint": "store", "RequestType": "getnewdata", "Emit": "records"})
    platform.handler("history")
    for number, agent in enumerate(["agent/agent.json", "./agent/agent.json"]):
        platform.start(agent=agent)
        platform.curl("/api/endpoint/acme/default-group/store", "-d", f"[{number}]")
        platform.reaches(platform.invoke("new"), "FINISHED_OK PUBLISHED")
    assert [record["Data"] for record in platform.records("history")] == [[0], [1]]


def test_beyond_loopback_tasks_and_handlers_carry_the_platforms_token(platform: Platform, work: Workspace) -> None:
    refused = work.sim("serve", "--local", "data", "--address", "0.0.0.0")
    assert refused.code == 2
    assert "needs a token" in refused.stderr

    platform.operation("fill", {"Endpoint": "store", "Data": "[1]"})
    platform.handler("history")
    token = secrets.token_hex()
    platform.start("--address", "0.0.0.0", "--token", "file:" + work.write("token", token))
    assert "token is missing" in platform.curl("/xmlRpcOverHttp/getTasks", "-d", GET_TASKS)
    platform.curl_flags = ["-H", "Authorization: Bearer " + token]
    platform.reaches(platform.invoke("fill"), "FINISHED_OK PUBLISHED")
    assert platform.records("store") == [[1]]


def test_a_task_on_an_endpoint_that_the_platform_doesnt_serve_is_refused(work: Workspace) -> None:
    outcome = work.run({}, *work.agent(Url="/jobs", Task="load"), "--local", "data")
    assert outcome.code == 2
    assert "needs Company and Slug" in outcome.stderr
