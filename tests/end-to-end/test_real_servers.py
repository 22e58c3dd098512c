"""Against nginx, httpbin and tinyproxy."""
import base64
import xml.etree.ElementTree as ElementTree
from typing import Iterator

import pytest

from harness import Outcome, Workspace
from servers import Nginx, run_httpbin, run_tinyproxy

GET = {"RequestType": "get", "OutputFormat": "Text"}
AWKWARD = "a&b=c+d %41/\"<\\>' é😀"


def texts(outcome: Outcome) -> list[str]:
    assert outcome.code == 0, outcome.stderr
    return [row["ContentText"] for row in outcome.rows]


@pytest.fixture(scope="module")
def httpbin() -> Iterator[str]:
    with run_httpbin() as url:
        yield url


@pytest.fixture
def proxy(work: Workspace) -> Iterator[str]:
    with run_tinyproxy(work.folder, "me", "pass-word") as port:
        yield f"http://me:pass%2Dword@127.0.0.1:{port}"


@pytest.mark.parametrize("server", ["plain", "tls"])
def test_nginx_echoes_each_row(work: Workspace, nginx: Nginx, server: str) -> None:
    rows = [{"ID": number, "Text": AWKWARD * (number % 7) ** 5} for number in range(300)]
    outcome = work.run({"OutputFormat": "JSON", "Concurrency": 8},
                       *work.agent(Url=nginx.url(server, "/echo"), Tls=nginx.tls()), rows=rows)
    assert [row["ContentJSON"] for row in outcome.rows] == rows


@pytest.mark.parametrize("server", ["plain", "tls"])
def test_nginx_gzip_is_undone(work: Workspace, nginx: Nginx, server: str) -> None:
    text = "".join(f"{number} é\n" for number in range(300_000))
    (nginx.folder / "numbers").write_text(text)
    outcome = work.run(GET, *work.agent(Url=nginx.url(server, "/gzip/numbers"), Tls=nginx.tls()))
    assert texts(outcome) == [text]
    assert {"Key": "Content-Encoding", "Value": "gzip"} in outcome.rows[0]["Headers"]


@pytest.mark.parametrize("host, server_name", [("localhost", "localhost"), ("127.0.0.1", "")])
def test_tls_names_the_server_keeps_alive_and_resumes(work: Workspace, nginx: Nginx, host: str,
                                                      server_name: str) -> None:
    outcome = work.run(GET, *work.agent(Url=nginx.url("tls", "/tls", host), Tls=nginx.tls()), rows=[{}] * 3)
    assert texts(outcome) == [f"{server_name}|.||X25519|1", f"{server_name}|.||X25519|2", f"{server_name}|r||X25519|1"]


@pytest.mark.parametrize("server, host, trusts_ca, cause", [
    ("tls", "localhost", False, "isn't trusted: unable to get local issuer certificate"),
    ("stranger", "localhost", True, "isn't trusted: self-signed certificate"),
    ("other", "localhost", True, "isn't for the host name localhost"),
    ("other", "127.0.0.1", True, "isn't for the host name 127.0.0.1"),
    ("old", "localhost", True, "protocol version"),
])
def test_tls_is_verified_on_loopback_too(work: Workspace, nginx: Nginx, server: str, host: str, trusts_ca: bool,
                                         cause: str) -> None:
    agent = work.agent(Url=nginx.url(server, "/echo", host), Tls=nginx.tls() if trusts_ca else None)
    outcome = work.run({}, *agent, rows=[{}])
    assert outcome.code == 1
    assert cause in outcome.stderr and "1 not sent; 0 requests" in outcome.stderr


def test_https_to_a_plain_port_names_the_handshake(work: Workspace, nginx: Nginx) -> None:
    assert "TLS handshake failed" in work.run(GET, "--url", nginx.url("plain").replace("http", "https")).stderr


@pytest.mark.parametrize("key, name", [("CaFile", "missing.pem"), ("CertFile", "ca.key"), ("KeyFile", "other.key")])
def test_a_bad_tls_file_is_refused(work: Workspace, nginx: Nginx, key: str, name: str) -> None:
    outcome = work.run(GET, *work.agent(Url=nginx.url("tls"), Tls={**nginx.tls(True), key: str(nginx.folder / name)}))
    assert outcome.code == 2
    assert f"Tls.{key}" in outcome.stderr and name in outcome.stderr


def test_tls_files_count_from_the_agent_file(work: Workspace, nginx: Nginx) -> None:
    work.write("etc/ca.pem", (nginx.folder / "ca.pem").read_text())
    work.write("etc/agent.json", {"Endpoints": [{"Url": nginx.url("tls", "/tls"), "Tls": {"CaFile": "ca.pem"}}]})
    assert len(texts(work.run(GET, "--agent", "etc/agent.json"))) == 1


def test_the_client_certificate_goes_to_the_endpoint_only(work: Workspace, nginx: Nginx) -> None:
    assert "|CN=client|" in texts(work.run(GET, *work.agent(Url=nginx.url("mutual", "/tls"), Tls=nginx.tls(True))))[0]
    for url, tls in [(nginx.url("mutual", "/tls"), nginx.tls()), (nginx.url("tls", "/mutual"), nginx.tls(True))]:
        assert "No required SSL certificate" in work.run(GET, *work.agent(Url=url, Tls=tls)).stderr


def test_no_redirect_from_https_to_http(work: Workspace, nginx: Nginx) -> None:
    assert "from https to http" in work.run(GET, *work.agent(Url=nginx.url("tls", "/down"), Tls=nginx.tls())).stderr


def test_a_tls_server_that_hangs_up_on_a_large_body(work: Workspace, nginx: Nginx) -> None:
    outcome = work.run({}, *work.agent(Url=nginx.url("tls", "/drop"), Tls=nginx.tls()), rows=[{"A": "x" * 30_000_000}])
    assert outcome.code == 1 and "1 unknown" in outcome.stderr


def test_everything_applies_inside_a_tunnel(work: Workspace, nginx: Nginx, proxy: str) -> None:
    agent = work.agent(Url=nginx.url("mutual", "/tls"), Tls=nginx.tls(True), Proxy=proxy)
    assert ["|CN=client|" in text for text in texts(work.run(GET, *agent, rows=[{}] * 3))] == [True] * 3
    assert f"CONNECT 127.0.0.1:{nginx.ports['mutual']}" in work.text("proxy.log")
    outcome = work.run(GET, *work.agent(Url=nginx.url("other", "/tls"), Tls=nginx.tls(True), Proxy=proxy))
    assert "isn't for the host name" in outcome.stderr


def test_a_proxy_that_refuses_means_not_sent(work: Workspace, nginx: Nginx, proxy: str) -> None:
    agent = work.agent(Url=nginx.url("tls"), Tls=nginx.tls(), Proxy=proxy.replace("word", "wrong"))
    outcome = work.run({}, *agent, rows=[{}])
    assert "the proxy refused a tunnel" in outcome.stderr and "1 not sent" in outcome.stderr
    assert "wrong" not in outcome.stderr


@pytest.mark.parametrize("no_proxy, proxied", [("", True), ("example.test, 0.0.11", True), ("x, 127.0.0.1", False),
                                               ("*", False)])
def test_the_proxy_comes_from_the_environment(work: Workspace, nginx: Nginx, proxy: str, no_proxy: str,
                                              proxied: bool) -> None:
    work.environment.update(http_proxy=proxy, no_proxy=no_proxy)
    outcome = work.run({"OutputFormat": 2}, "--url", nginx.url("plain", "/echo"), rows=[{"ID": 1}, {"ID": 2}])
    assert texts(outcome) == ['{"ID":1}', '{"ID":2}']
    assert ("POST http://127.0.0.1" in work.text("proxy.log")) == proxied


@pytest.mark.parametrize("method", ["post", "put", "patch", "delete"])
def test_httpbin_reads_back_what_the_row_held(work: Workspace, httpbin: str, method: str) -> None:
    step = {"RequestType": method, "Path": method, "Data": '{"in": "<${input.T}>", "as": ${input.T}}',
            "QueryParams": [{"key": "q r", "value": "${input.T}"}], "OutputFormat": "JSON",
            "Headers": [{"key": "X-Id", "value": "${input.ID}"}]}
    seen = work.run(step, "--url", httpbin, "--task-run-id", 9, rows=[{"ID": 7, "T": AWKWARD}]).rows[0]["ContentJSON"]
    assert seen["json"] == {"in": f"<{AWKWARD}>", "as": AWKWARD}
    assert seen["args"] == {"q r": AWKWARD}
    assert (seen["headers"]["X-Id"], seen["headers"]["Int-Parent-Taskrun-Id"]) == ("7", "9")


def test_an_xml_parser_reads_back_what_the_row_held(work: Workspace, httpbin: str) -> None:
    text = AWKWARD + "\r\n\t]]>"
    step = {"Data": '<a b="${input.T}">${input}</a>', "DataContentType": "xml", "OutputFormat": 3}
    outcome = work.run(step, "--url", f"{httpbin}/post", rows=[{"T": text, "1 č€": 1}])
    root = ElementTree.fromstring(outcome.rows[0]["ContentJSON"]["data"])
    assert (root.get("b"), root.findtext("row/T"), root[0][1].tag) == (text, text, "_x0031__x0020_č_x20AC_")


@pytest.mark.parametrize("path, key", [("gzip", "gzipped"), ("deflate", "deflated"), ("redirect/10", "url"),
                                       ("absolute-redirect/2", "url"), ("basic-auth/me/p%20w", "authenticated")])
def test_httpbin_answers(work: Workspace, httpbin: str, path: str, key: str) -> None:
    work.environment["PASSWORD"] = "p w"
    agent = work.agent(Url=httpbin, Auth={"Type": "basic", "Username": "me", "Secret": "env:PASSWORD"})
    assert work.run({"RequestType": "get", "Path": path, "OutputFormat": 3}, *agent).rows[0]["ContentJSON"][key]


def test_httpbin_streams_bytes(work: Workspace, httpbin: str) -> None:
    outcome = work.run({"RequestType": "get"}, "--url", f"{httpbin}/stream-bytes/5000?chunk_size=7&seed=1")
    assert len(base64.b64decode(outcome.rows[0]["Content"], validate=True)) == 5000
