"""Each message that crosses the ABI fits its schema."""
import ctypes
import json
import sys
import time
from typing import Any

import pytest

from built import PLUGIN, unsanitized
from harness import ROOT, Api
from schemas import check_against

sys.path.append(str(ROOT / "abi" / "examples"))
import host  # noqa: E402

pytestmark = unsanitized
SCHEMA_OF_KIND = {host.ASK: "ask", host.OUTPUT: "output-row", host.REJECT: "reject", host.CHECKPOINT: "checkpoint",
                  host.LOG: "log", host.END: "end"}


def send(connector: host.Connector, function: str, message: dict, *more: Any) -> None:
    check_against(function, message)
    connector.call(function, *host.sized(json.dumps(message).encode()), *more)


def test_every_kind_of_event(api: Api) -> None:
    # Slow enough for a progress report.
    api.answer = lambda request: time.sleep(0.1) or (200 if len(api.requests) == 1 else 503, {})
    tasks = [{"_type": "SCRIPT_EXECUTION", "_name": "a", "_inputParams": {"_userType": "t", "_scriptName": "s"}},
             {"_type": "REST_CONNECTOR", "_name": "b", "_retryCount": 2}]
    connector = host.Connector(str(PLUGIN))
    send(connector, "configure", {"Step": {"RequestType": "workflow", "Workflow": {"_taskDefs": tasks}},
                                  "Endpoint": {"Url": api.url, "Auth": {"Type": "bearer", "Secret": "name"}}})
    send(connector, "start", {"HasInput": True, "Resumable": True}, None)
    connector.call("feed", ctypes.byref(host.Input(ctypes.sizeof(host.Input), host.INPUT_END, b"{}\n{}", 5)))

    seen = set()
    event = host.Event(ctypes.sizeof(host.Event))
    while event.kind != host.END:
        connector.call("next", 100, ctypes.byref(event))
        if event.kind in SCHEMA_OF_KIND:
            message = json.loads(ctypes.string_at(event.data, event.data_size))
            check_against(SCHEMA_OF_KIND[event.kind], message)
            seen.add(f"{SCHEMA_OF_KIND[event.kind]} {message.get('Kind', message.get('Level', ''))}".strip())
        if event.kind == host.ASK:
            connector.call("answer", ctypes.c_uint64(event.id), 0, *host.sized(b"123456789"))
    assert seen == {"ask secret", "ask script", "output-row", "reject", "checkpoint load", "log warning",
                    "log progress", "end"}

    for function, arguments in [("configure", host.sized(b'{"Stpe":1}')), ("next", (0, None)), ("feed", (None,))]:
        with pytest.raises(host.Refused) as refusal:
            connector.call(function, *arguments)
        check_against("error", json.loads(str(refusal.value)))
    connector.close()
