"""Runs host-sim as a user does, against servers that the tests start on loopback."""
import contextlib
import http.server
import json
import os
import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Optional

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("EPC_BUILD", ROOT / "build"))
HOST_SIM = str(BUILD / "bin" / "host-sim")
IS_SANITIZED = "-fsanitize" in (BUILD / "CMakeCache.txt").read_text()
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}


def json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line]


def wait_until(condition: Callable[[], Any], what: str, seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def daemon(command: list[str], port: int) -> Iterator[None]:
    """Runs a server's process for as long as the block."""
    process = subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    try:
        wait_until(lambda: listens(port) or process.poll() is not None, command[0])
        assert process.poll() is None, f"{command[0]} didn't start"
        yield
    finally:
        process.terminate()
        process.wait()


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @property
    def rows(self) -> list[Any]:
        return json_lines(self.stdout)


class Workspace:
    """A folder to write steps and inputs in, and to run host-sim from."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.environment = dict(ENVIRONMENT)

    def write(self, name: str, content: Any) -> str:
        """Writes text or bytes as they are, a list as JSON Lines, and a dict as JSON."""
        if isinstance(content, list):
            content = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in content)
        elif isinstance(content, dict):
            content = json.dumps(content)
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def text(self, name: str) -> str:
        return (self.folder / name).read_text()

    def json(self, name: str) -> Any:
        return json.loads(self.text(name))

    def lines(self, name: str) -> list[Any]:
        return json_lines(self.text(name)) if (self.folder / name).exists() else []

    def start(self, *arguments: Any, **options: Any) -> subprocess.Popen:
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([HOST_SIM, *map(str, arguments)], cwd=self.folder, env=self.environment, text=True,
                                **options)

    def sim(self, *arguments: Any, stdin: Optional[str] = None, **options: Any) -> Outcome:
        process = self.start(*arguments, stdin=subprocess.PIPE, **options)
        try:
            stdout, stderr = process.communicate(stdin, timeout=300)
        finally:
            process.kill()
        return Outcome(process.returncode, stdout, stderr)

    def run(self, step: dict, *flags: Any, rows: Optional[list] = None, **options: Any) -> Outcome:
        source = ["--input", self.write("rows.jsonl", rows)] if rows is not None else []
        return self.sim("run", self.write("step.json", step), *source, *flags, **options)

    def agent(self, **endpoint: Any) -> list[str]:
        """The flags for an agent file with this one endpoint."""
        return ["--agent", self.write("agent.json", {"Endpoints": [endpoint]})]

    def peak_memory(self, *arguments: Any, code: int = 0) -> int:
        """Runs host-sim to that exit code, and returns its peak resident memory in MiB."""
        command = ["/usr/bin/time", "-q", "-f", "%M", "-o", "peak", HOST_SIM, *map(str, arguments)]
        assert subprocess.call(command, cwd=self.folder, env=self.environment, stdout=subprocess.DEVNULL) == code
        return int(self.text("peak")) // 1024

    @contextlib.contextmanager
    def serve(self, *flags: Any) -> Iterator[str]:
        """Runs the embedded platform, and gives its URL."""
        process = self.start("serve", "--local", "platform", *flags, stderr=None)
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
            process.communicate()


@dataclass
class Request:
    method: str
    target: str
    headers: Any
    body: bytes


class Api(http.server.ThreadingHTTPServer):
    """Records requests. `answer` gives (status, body) or (status, body, headers); None drops the connection."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), ApiHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.answer: Callable[[Request], Any] = lambda request: (200, {})
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def bodies(self) -> list[Any]:
        return [json.loads(request.body) for request in self.requests]

    def handle_error(self, request: Any, client_address: Any) -> None:
        pass  # Clients are killed and cancelled on purpose.


class ApiHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_GET(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        request = Request(self.command, self.path, self.headers, self.rfile.read(length))
        answer = None
        if len(request.body) == length:
            self.server.requests.append(request)
            answer = self.server.answer(request)
        if answer is None:
            self.close_connection = True
            return
        status, body, headers = (*answer, {})[:3]
        payload = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(payload)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *arguments: Any) -> None:
        pass
