"""A secret reaches the endpoint, and nothing else."""
import base64
import json
from typing import Any, Iterator
from urllib.parse import quote, quote_plus

import pytest

from harness import Api, Request, Workspace

SECRET = "k9/z+Q=Hush"
TOKEN = "t0/k+N=Hush"
AUTHS = [{"Type": "bearer"}, {"Type": "query"}, {"Type": "basic", "Username": "me"},
         {"Type": "header", "Name": "X-Api-Key"}, {"Type": "oauth2", "ClientId": "me"}]


def leaks(text: str) -> list[str]:
    """The forms of the secrets in the text, or in any Base64 content within it."""
    for part in text.split('"Content":"')[1:]:
        text += base64.b64decode(part.split('"')[0]).decode()
    forms = ["Hush"]
    for secret in (SECRET, TOKEN, f"me:{SECRET}", f"me:{quote_plus(SECRET)}"):
        forms.append(base64.b64encode(secret.encode()).decode()[:-4])
    return [form for form in forms if form in text]


@pytest.fixture
def elsewhere() -> Iterator[Api]:
    with Api() as server:
        server.answer = lambda request: (404, {})
        yield server
        server.shutdown()


def quoting(request: Request) -> str:
    return f"{request.target} {dict(request.headers)} {request.body!r}"


@pytest.mark.parametrize("auth", AUTHS, ids=lambda auth: auth["Type"])
@pytest.mark.parametrize("settings", [{}, {"OutputFormat": "JSON", "ThrowErrorOnNonSuccessResponse": False},
                                      {"RequestType": "get", "SuccessCondition": "SYS.RESPONSE_PAYLOAD = ''"}])
def test_no_error_shows_the_secret(work: Workspace, api: Api, elsewhere: Api, auth: dict, settings: dict) -> None:
    def answer(request: Request) -> Any:
        seen = quoting(request)
        kind = request.target.split("?")[0].strip("/")
        if kind == "token":
            return 200, {"access_token": TOKEN}
        if kind == "lost":
            return None
        if kind == "moved":
            return 307, b"", {"Location": elsewhere.url + request.target}
        if kind == "found":
            return 302, b"", {"Location": f"nowhere:{quote(seen)}"}
        if kind == "garbled":
            return 200, seen.encode(), {"Content-Encoding": "gzip"}
        return int(kind), json.dumps({"seen": seen}).replace("/", "\\/").encode(), {"X-Seen": quote_plus(seen)}

    api.answer = answer
    work.environment["SECRET"] = SECRET
    more = {"TokenUrl": f"{api.url}/token"} if auth["Type"] == "oauth2" else {}
    agent = work.agent(Url=api.url, Auth={**auth, **more, "Secret": "env:SECRET"})
    retries = {"RetryNumber": 1, "AcceptanceNumber": -1}
    step = {"Path": "${input.Kind}", "ErrorHandling": {"Functional": retries, "Technical": retries}, **settings}
    rows = [{"Kind": kind} for kind in (400, 401, 429, 500, 502, "lost", "moved", "found", "garbled")] + [{}]
    dry = work.run(step, *agent, "--dry-run", rows=rows)
    real = work.run(step, *agent, "--virtual-time", "--rejects", "rejects", "--summary", "summary", "--state", "state",
                    rows=rows)

    assert leaks(quoting(api.requests[-1]))
    assert len(real.rows) + len(work.lines("rejects")) == len(rows)
    assert bool(elsewhere.requests) == ("RequestType" in settings)
    written = [dry.stdout, dry.stderr, real.stdout, real.stderr, *map(work.text, ("rejects", "summary", "state")),
               *map(quoting, elsewhere.requests)]
    assert [leaks(text) for text in written] == [[]] * len(written)


def test_a_token_server_that_quotes_the_login(work: Workspace, api: Api) -> None:
    api.answer = lambda request: (401, quoting(request).encode())
    work.environment["SECRET"] = SECRET
    agent = work.agent(Url=api.url, Auth={**AUTHS[-1], "TokenUrl": api.url, "Secret": "env:SECRET"})
    outcome = work.run({}, *agent, "--rejects", "rejects")
    assert "no OAuth2 token" in outcome.stderr
    assert not leaks(outcome.stderr + work.text("rejects"))


@pytest.mark.parametrize("name, cause", [(SECRET, "must name the secret"), ("env:NOT_SET", "NOT_SET is empty or not"),
                                         ("file:missing", "can't open missing")])
def test_a_secret_that_cant_be_had_is_a_refusal(work: Workspace, api: Api, name: str, cause: str) -> None:
    outcome = work.run({}, *work.agent(Url=api.url, Auth={"Type": "bearer", "Secret": name}), rows=[{}])
    assert (outcome.code, api.requests, leaks(outcome.stderr)) == (2, [], [])
    assert cause in outcome.stderr
