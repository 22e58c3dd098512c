"""Workflows whose scripts host-sim runs as child processes."""
import signal
from pathlib import Path
from typing import Any

import pytest

from harness import ROOT, Api, Outcome, Workspace, wait_until

# The DO_WHILE task and the input stand here as the workflow engine's manual prints them.
PASTED = """{ RequestType: "workflow", Workflow: {
_inputParams: {    maxPolls: { type: "integer", value: 3 }},
_taskDefs: [
{ _type: "SCRIPT_EXECUTION", _name: "finalize_polling", _sequenceno: 3, _inputParams: {
    _userType: "weather_workflow_demo_static", _scriptName: "finalizePolling", loop: "${poll_weather._output}" } },
{    _type: "DO_WHILE",    _name: "poll_weather",    _sequenceno: 2,    \
// Local binding so the JSONPath in _loopCondition can resolve $.maxPolls.
    _inputParams: {        maxPolls: "${workflow.input.maxPolls}"    },    \
_loopCondition: "$.poll_weather.iteration < $.maxPolls",    _loopOver: [        \
{ _type: "SCRIPT_EXECUTION", _name: "fetch_weather_update", _sequenceno: 1,          \
_retryCount: 2, _timeoutSeconds: 30,          _inputParams: { _userType: "weather_workflow_demo_static",  \
                        _scriptName: "generateNewYorkWeatherData" } },        \
{ _type: "SCRIPT_EXECUTION", _name: "filter_and_log", _sequenceno: 2,          \
_inputParams: { _userType: "weather_workflow_demo_static",                          \
_scriptName: "filterSignificantWeatherChanges",                          \
currentWeather: "${fetch_weather_update._output.scriptOutput}" } }    ]}
]}}"""
WEATHER_AGENT = ROOT / "host-sim/examples/weather-loop/agent.json"
LEAVES_A_CHILD = "sleep 600 & echo $! > child; echo waiting >&2; wait"


def script_task(given: Any = None, **task: Any) -> dict:
    return {"_type": "SCRIPT_EXECUTION", "_name": "s", **task,
            "_inputParams": {"_userType": "t", "_scriptName": "s", **(given or {})}}


def command_for(work: Workspace, script: list[str], *tasks: dict) -> list[str]:
    step = work.write("step.json", {"RequestType": "workflow", "Workflow": {"_taskDefs": list(tasks)}})
    return ["run", step, "--agent", work.write("agent.json", {"Scripts": {"t/s": script}})]


def run_script(work: Workspace, script: list[str], task: dict, *flags: str) -> Outcome:
    return work.sim(*command_for(work, script, task), "--local", "platform", *flags)


def wait_for_the_childs_end(work: Workspace) -> None:
    def has_ended() -> bool:
        try:
            return Path("/proc", work.text("child").strip(), "stat").read_text().split()[2] == "Z"
        except OSError:
            return True

    assert work.text("child").strip().isdigit()
    wait_until(has_ended, "the end of the script's child")


@pytest.mark.parametrize("flags, passes", [([], 3), (["--param", "maxPolls=5"], 5)])
def test_a_pasted_do_while_runs_its_body_and_then_the_last_task(work: Workspace, flags: list, passes: int) -> None:
    outcome = work.sim("run", work.write("step.json", PASTED), "--agent", WEATHER_AGENT, "--local", "platform", *flags)
    outputs = outcome.rows[0]["ContentJSON"]
    assert list(outputs) == ["poll_weather", "finalize_polling"]
    assert outputs["poll_weather"].pop("iteration") == passes
    assert list(outputs["poll_weather"]) == [str(number + 1) for number in range(passes)]
    for tasks in outputs["poll_weather"].values():
        assert tasks["filter_and_log"]["scriptOutput"]["data"] == tasks["fetch_weather_update"]["scriptOutput"]
    assert outputs["finalize_polling"]["scriptOutput"]["readings"] == passes


def test_a_parameter_must_have_the_declared_type(work: Workspace) -> None:
    outcome = work.sim("validate", work.write("step.json", PASTED), "--param", "maxPolls=many")
    assert outcome.code == 2
    assert "parameter maxPolls: must be of type integer" in outcome.stderr


def test_a_script_gets_and_gives_json_of_any_size(work: Workspace) -> None:
    row = {"Id": 123456789012345678901234, "Text": "'; $(exit) ${x} <&> é" * 50_000}
    task = script_task({"row": "${input}", "list": ["#${input.Id}", 1, None]})
    outcome = run_script(work, ["cat"], task, "--input", work.write("rows.jsonl", [row]))
    assert outcome.rows[0]["ContentJSON"]["s"]["scriptOutput"] == {
        "_userType": "t", "_scriptName": "s", "row": row, "list": ["#123456789012345678901234", 1, None]}


def test_no_shell_reads_the_command(work: Workspace) -> None:
    outcome = run_script(work, ["echo", '"$HOME; * > x"'], script_task())
    assert outcome.rows[0]["ContentJSON"]["s"]["scriptOutput"] == "$HOME; * > x"


@pytest.mark.parametrize("script, cause", [
    (["sh", "-c", "echo no rain >&2; exit 3"], "it exited with 3; standard error: no rain"),
    (["sh", "-c", "echo no rain >&2; echo sunny"], 'its output isn\'t JSON: "sunny"; standard error: no rain'),
    (["true"], "its output isn't JSON"),
    (["./missing"], "can't start ./missing"),
])
def test_a_script_that_fails_says_why(work: Workspace, script: list[str], cause: str) -> None:
    outcome = run_script(work, script, script_task())
    assert outcome.code == 1
    assert f"task s: the script t/s failed: {cause}" in outcome.stderr


def test_a_script_that_isnt_listed_fails(work: Workspace) -> None:
    outcome = run_script(work, ["cat"], script_task({"_scriptName": "z"}))
    assert outcome.code == 1
    assert "isn't among the agent file's Scripts" in outcome.stderr


def test_a_failed_script_is_retried_and_its_output_can_be_posted(work: Workspace, api: Api) -> None:
    script = ["sh", "-c", 'echo >> tries; test "$(wc -l < tries)" = 3 && echo "[25.5]"']
    post = {"_type": "REST_CONNECTOR", "_name": "post", "_inputParams": {"Data": "${s._output.scriptOutput}"}}
    command = command_for(work, script, script_task(_retryCount=2, _retryDelaySeconds=3600), post)
    assert work.sim(*command, "--url", api.url, "--virtual-time").code == 0
    assert api.bodies == [[25.5]]


def test_a_script_is_killed_with_its_children_at_the_timeout(work: Workspace) -> None:
    outcome = run_script(work, ["sh", "-c", LEAVES_A_CHILD], script_task(_timeoutSeconds=1))
    assert outcome.code == 1
    assert "it timed out after 1 s; standard error: waiting" in outcome.stderr
    wait_for_the_childs_end(work)


def test_a_cancel_kills_the_script(work: Workspace) -> None:
    process = work.start(*command_for(work, ["sh", "-c", LEAVES_A_CHILD], script_task()), "--local", "platform")
    wait_until(lambda: work.lines("child"), "the script")
    process.send_signal(signal.SIGTERM)
    assert "1 unknown" in process.communicate()[1]
    assert process.returncode == 130
    wait_for_the_childs_end(work)
