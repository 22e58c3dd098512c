"""The workflow's four scripts. Each reads its task's _inputParams on standard input, and writes JSON."""
import json
import random
import sys
from typing import Any

Values = dict[str, Any]


def start(given: Values) -> Values:
    return {"plannedReadings": given["maxPolls"]}


def measure(given: Values) -> Values:
    return {"city": "New York", "windKmh": random.randint(0, 80)}


def judge(given: Values) -> Values:
    weather = given["currentWeather"]
    windy = weather["windKmh"] >= 50
    return {"isSignificant": "true" if windy else "false", "reason": "strong wind" if windy else None, "data": weather}


def report(given: Values) -> Values:
    loop = given["loop"]
    verdicts = [loop[str(number)]["filter_and_log"]["scriptOutput"] for number in range(1, loop["iteration"] + 1)]
    return {"readings": len(verdicts), "alerts": sum(verdict["isSignificant"] == "true" for verdict in verdicts)}


SCRIPTS = {"start": start, "measure": measure, "judge": judge, "report": report}
json.dump(SCRIPTS[sys.argv[1]](json.load(sys.stdin)), sys.stdout)
