"""What the benchmarks share: nginx on one core, and timed commands on another."""
import contextlib
import datetime
import json
import os
import random
import shutil
import statistics
import string
import subprocess
import sys
import tempfile
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable, Iterator, Optional
from urllib.parse import quote

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "end-to-end"))
from harness import BUILD, ENVIRONMENT, HOST_SIM, free_port  # noqa: E402
from servers import make_certificates, run_nginx  # noqa: E402

CLIENT_CORE, SERVER_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
TEMPLATE = ('{"customer": ${input.ID}, "name": ${input.Name}, "email": ${input.Email}, "amount": ${input.Amount},'
            ' "note": ${input.Note}, "source": "bench"}')


def customer(number: int) -> dict[str, Any]:
    """About 200 bytes as JSON."""
    return {"ID": 1_000_000 + number, "Name": f"Customer {number:07}", "Email": f"customer{number:07}@example.com",
            "Amount": number % 900 + 100.25, "Note": "Deliver to the back door, and ring twice; " * 2, "Active": True}


def varied_customers(count: int) -> Iterator[dict[str, Any]]:
    """The same size, but of random words, which compress to little less than half."""
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(3000)]
    for number in range(count):
        first, last, *note = chance.choices(words, k=chance.randint(10, 22))
        yield {**customer(number), "Name": f"{first} {last}", "Email": f"{first}.{last}@example.com",
               "Note": " ".join(note)}


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


@dataclass
class Timing:
    seconds: list[float] = field(default_factory=list)
    peak_mib: float = 0

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def spread(self) -> float:
        """Half the distance between the quartiles, as a share of the median."""
        low, _, high = statistics.quantiles(self.seconds, method="inclusive") if self.seconds[1:] else (0, 0, 0)
        return (high - low) / 2 / self.median


class Rig:
    def __init__(self, folder: Path):
        self.folder = folder
        self.ports = {"http": free_port(), "https": free_port()}
        self.count = 0

    def url(self, path: str, scheme: str = "http") -> str:
        return f"{scheme}://127.0.0.1:{self.ports[scheme]}{path}"

    def write(self, name: str, pieces: Iterable[str]) -> str:
        """Writes a file, unless it is there already."""
        if not (self.folder / name).exists():
            (self.folder / name).parent.mkdir(exist_ok=True)
            with open(self.folder / name, "w") as file:
                file.writelines(pieces)
                os.fsync(file.fileno())
        return name

    def document(self, content: Any) -> str:
        self.count += 1
        return self.write(f"{self.count}.json", [json.dumps(content)])

    def customers(self, count: int) -> str:
        return self.write(f"customers-{count}.jsonl", (compact(customer(number)) + "\n" for number in range(count)))

    def varied_customers(self, count: int) -> str:
        return self.write(f"varied-{count}.jsonl", (compact(row) + "\n" for row in varied_customers(count)))

    def records(self, count: int) -> str:
        """Writes the pages of the platform's protocol, 100 records a second, and returns their path."""
        def record(number: int) -> dict[str, Any]:
            created = datetime.datetime(2025, 1, 1) + datetime.timedelta(milliseconds=10 * number)
            return {"ID": str(uuid.UUID(int=number * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128)),
                    "Created": created.strftime("%Y-%m-%dT%H:%M:%S.%f0Z"), "Data": customer(number)}

        for first in [*range(0, count - 1, 999), count - 1]:
            since = quote(record(first)["Created"]) if first else ""
            page = (compact([record(number) for number in range(first, min(first + 1000, count))]) for _ in "1")
            self.write(f"records-{count}/since-{since}", page)
        return f"/records/{count}"

    def sim(self, step: dict[str, Any], url: str, *flags: Any) -> list[str]:
        agent = self.document({"Endpoints": [{"Url": url, "Tls": {"CaFile": "ca.pem"}}]})
        return [HOST_SIM, "run", self.document(step), "--agent", agent, *map(str, flags)]

    def time(self, command: list[str], timing: Optional[Timing] = None, codes: tuple[int, ...] = (0,)) -> Timing:
        """Runs the command once, with its output in the file "out"."""
        timing = timing or Timing()
        for leftover in ("out", "state", "rejects"):
            (self.folder / leftover).unlink(missing_ok=True)
        with open(self.folder / "out", "wb") as out:
            started = time.perf_counter()
            process = subprocess.run(["/usr/bin/time", "-q", "-f", "%M", *command], cwd=self.folder, stdout=out,
                                     stderr=subprocess.PIPE, env={**ENVIRONMENT, "NODE_PATH": f"{BUILD}/node_modules"})
            timing.seconds.append(time.perf_counter() - started)
        assert process.returncode in codes, (command, process.stderr)
        timing.peak_mib = max(timing.peak_mib, int(process.stderr.split()[-1]) / 1024)
        return timing

    def received(self) -> list[bytes]:
        """The bodies that /keep got since the last call, sorted."""
        files = list((self.folder / "kept").iterdir())
        bodies = sorted(file.read_bytes() for file in files)
        for file in files:
            file.unlink()
        return bodies


def install_undici() -> None:
    if not (BUILD / "node_modules/undici").exists():
        shutil.copy(HERE / "package.json", BUILD)
        subprocess.run(["npm", "install", "--silent", "--no-package-lock", "--no-audit"], cwd=BUILD, check=True)


@contextlib.contextmanager
def open_rig() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as name:
        rig = Rig(Path(name))
        make_certificates(rig.folder)
        http = f"""
            keepalive_requests 1000000000; sendfile on; default_type application/json;
            server {{
                listen 127.0.0.1:{rig.ports["http"]} backlog=4096; listen 127.0.0.1:{rig.ports["https"]} ssl;
                ssl_certificate server.pem; ssl_certificate_key server.key; ssl_protocols TLSv1.3;
                location /accept {{ return 201 '{{"ID":"7c9e6679-7425-40de-944b-e07fc1f90ae7","Status":"ok"}}'; }}
                location /refuse {{ return 400 '{{"Error":"the customer is unknown"}}'; }}
                location /read {{ client_body_buffer_size 300m; echo_read_request_body; echo '{{}}'; }}
                location /slow {{ echo_sleep 0.02; echo '{{}}'; }}
                location /keep {{ client_body_in_file_only on; client_body_temp_path kept;
                                 echo_read_request_body; echo; }}
                location /page {{ return 200 '{{"items":[1,2,3],"next":"$request_id"}}'; }}
                location /chunked/ {{ alias {name}/; ssi on; ssi_types *; }}
                location /packed/ {{ alias {name}/; add_header Content-Encoding gzip; }}
                location ~ ^/records/(\\d+) {{ try_files /records-$1/since-$arg_since =404; }}
            }}"""
        # nginx keeps its memory, so that reading a bulk body doesn't time the kernel's page faults.
        launcher = ("env", "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=1000000000", "taskset", "-c", str(SERVER_CORE))
        with run_nginx(rig.folder, http, rig.ports["http"], launcher):
            os.sched_setaffinity(0, {CLIENT_CORE})
            yield rig
