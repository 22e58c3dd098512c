"""Memory stays flat, and what is past a limit is refused."""
import base64
import gzip
import socket
import threading

import pytest

from harness import IS_SANITIZED, Workspace
from servers import Nginx

MIB = 1 << 20
SLACK = 6  # MiB, for buffers that a small run doesn't fill
pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer's own memory hides ours")


def write_rows(work: Workspace, count: int) -> str:
    with open(work.folder / "rows.jsonl", "w") as rows:
        rows.writelines(f'{{"ID":{number},"Text":"{"x" * 176}"}}\n' for number in range(count))
    return "rows.jsonl"


@pytest.mark.parametrize("step, flags, most", [
    ({"Concurrency": 16}, [], SLACK),
    ({}, ["--bulk"], SLACK),
    # The simulator keeps up to 8 MiB of unsettled rows for the rejects file.
    ({}, ["--bulk", "--rejects", "rejects"], SLACK + 8),
])
def test_a_million_rows_need_no_more_than_ten_thousand(work: Workspace, nginx: Nginx, step: dict, flags: list[str],
                                                       most: int) -> None:
    small, large = (work.peak_memory("run", work.write("step.json", step), "--url", nginx.url("plain", "/chunked?n=1"),
                                     "--input", write_rows(work, count), *flags) for count in (10_000, 1_000_000))
    assert large <= min(small + most, 32)


@pytest.mark.parametrize("framing", ["length", "chunked"])
def test_a_gibibyte_arrives_whole_in_flat_memory(work: Workspace, nginx: Nginx, framing: str) -> None:
    def url_of(size: int) -> str:
        with open(nginx.folder / "zeros", "wb") as sparse:
            sparse.truncate(size)
        return nginx.url("plain", "/zeros" if framing == "length" else "/unsized/zeros")

    step = work.write("step.json", {"RequestType": "get"})
    small = work.peak_memory("run", step, "--url", url_of(50 * MIB))
    assert work.peak_memory("run", step, "--url", url_of(1024 * MIB), "--output", "out") <= min(small + 2, 32)

    with open(work.folder / "out", "rb") as output:
        output.seek(output.read(4096).index(b'"Content":"') + 11)
        zeros = base64.b64encode(bytes(3 * MIB))
        assert all(output.read(len(zeros)) == zeros for _ in range(341))
        assert output.read() == base64.b64encode(bytes(MIB)) + b'","ContentText":null,"ContentJSON":null}\n'
    (work.folder / "out").unlink()


@pytest.mark.parametrize("step", [{"OutputFormat": "JSON"}, {"Emit": "records", "RecordsPath": "$.data.items"},
                                  {"Emit": "records", "RecordsPath": "$.few"}])
def test_a_long_json_answer_needs_no_more_than_a_short_one(work: Workspace, nginx: Nginx, step: dict) -> None:
    def peak(count: int) -> int:
        records = ",".join([f'{{"ID":1,"Tags":[1,2,3],"Text":"{"x" * 166}"}}'] * count)
        (nginx.folder / "records").write_text(f'{{"few":[1],"data":{{"items":[{records}]}}}}')
        return work.peak_memory("run", work.write("step.json", {"RequestType": "get", **step}), "--url",
                                nginx.url("plain", "/records"))

    assert peak(500_000) <= min(peak(30_000) + SLACK, 32)


def test_a_gzip_bomb_of_ten_gigabytes_is_refused(work: Workspace, nginx: Nginx) -> None:
    (nginx.folder / "bomb").write_bytes(gzip.compress(bytes(10_000_000)) * 1000)
    for output_format, limit in [("JSON", "MaxParsedBytes"), ("Base64", "MaxResponseBytes")]:
        step = {"RequestType": "get", "OutputFormat": output_format}
        outcome = work.run(step, "--url", nginx.url("plain", "/packed/bomb"))
        assert (outcome.code, outcome.stdout) == (1, "")
        assert limit in outcome.stderr


@pytest.mark.parametrize("start, filler", [(b"HTTP/1.1 200 OK\r\nX: ", b"x"), (b"HTTP/1.1 200 OK\r\n", b"X: y\r\n"),
                                           (b"", b"HTTP/1.1 100 Continue\r\n\r\n")])
def test_an_endless_head_is_refused(work: Workspace, start: bytes, filler: bytes) -> None:
    def serve() -> None:
        with listener.accept()[0] as connection, pytest.raises(OSError):
            connection.sendall(start)
            for _ in range(100_000):
                connection.sendall(filler * 4096)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        assert "MaxHeaderBytes" in work.run({}, "--url", f"http://127.0.0.1:{listener.getsockname()[1]}").stderr


def test_tolerated_bad_rows_of_a_bulk_call_need_no_memory(work: Workspace, nginx: Nginx) -> None:
    step = work.write("step.json", {"Data": "${input.A}", "ErrorHandling": {"Input": {"AcceptanceNumber": -1}}})
    small, large = (work.peak_memory("run", step, "--url", nginx.url("plain", "/chunked?n=1"), "--bulk", "--input",
                                     work.write("rows.jsonl", '{"A":1}\n{"B":2}\n' * count), code=3)
                    for count in (3000, 300_000))
    assert large <= small + SLACK
