"""Times whole commands side by side against nginx, and prints Markdown tables."""
import argparse
import hashlib
import json
import re
import subprocess
from dataclasses import dataclass, field
from typing import Callable, Iterator, Optional

from rig import BUILD, HERE, TEMPLATE, Rig, Timing, compact, customer, install_undici, open_rig
from features import print_features

Commands = dict[str, list[str]]
NODE = ["node", str(HERE / "node_peer.cjs")]
OURS = "host-sim"


@dataclass
class Race:
    title: str
    # Gives each contestant's command for a path on nginx and a size.
    commands: Callable[[str, int], Commands]
    path: str
    size: int
    unit: str
    # What must be the same for all: the bodies that nginx got, or what this makes of the output.
    digest: Optional[Callable[[bytes], object]] = None
    ceiling: Optional[Callable[[], tuple[str, float]]] = None
    rounds: int = 1
    timings: dict[str, Timing] = field(default_factory=dict)


def wrk(rig: Rig, connections: int, scheme: str) -> tuple[str, float]:
    script = rig.write("post.lua", [f"wrk.method = 'POST'; wrk.body = '{compact(customer(1))}'\n",
                                    "wrk.headers['Content-Type'] = 'application/json'"])
    report = subprocess.check_output(["wrk", "-t1", f"-c{connections}", "-d1s", "-s", script,
                                      rig.url("/accept", scheme)], cwd=rig.folder, text=True)
    return "wrk", float(re.findall(r"Requests/sec:\s+(\S+)", report)[0])


def races(rig: Rig) -> Iterator[Race]:
    def posting(in_flight: int, scheme: str = "http") -> Callable[[str, int], Commands]:
        def commands(path: str, size: int) -> Commands:
            url, rows = rig.url(path, scheme), rig.customers(size)
            return {OURS: rig.sim({"Data": TEMPLATE, "Concurrency": in_flight}, url, "--input", rows),
                    "libcurl": [str(BUILD / "bin/curl_peer"), url, rows, str(in_flight), "ca.pem"],
                    "undici": [*NODE, "rows", url, rows, str(in_flight), "ca.pem"]}
        return commands

    def with_flags(in_flight: int, other: str, *flags: str) -> Callable[[str, int], Commands]:
        def commands(path: str, size: int) -> Commands:
            plain = posting(in_flight)(path, size)[OURS]
            return {OURS: [*plain, *flags], other: plain}
        return commands

    def with_condition(path: str, size: int) -> Commands:
        check = "SYS.RESPONSE_STATUS = 200 OR json_path(SYS.RESPONSE_PAYLOAD, '$.Status') = 'ok'"
        step = {"Data": TEMPLATE, "Concurrency": 16, "SuccessCondition": check}
        return {OURS: rig.sim(step, rig.url(path), "--input", rig.customers(size)),
                "without": posting(16)(path, size)[OURS]}

    def bulk(rows: Callable[[int], str]) -> Callable[[str, int], Commands]:
        return lambda path, size: {OURS: rig.sim({"Data": TEMPLATE}, rig.url(path), "--bulk", "--input", rows(size)),
                                   "undici": [*NODE, "bulk", rig.url(path), rows(size)]}

    def download(output_format: str) -> Callable[[str, int], Commands]:
        def commands(path: str, size: int) -> Commands:
            line = 'Příliš žluťoučký kůň; the "quick" brown fox jumps over the lazy dog, and then over it again.\n'
            url = rig.url(path + rig.write(f"text-{size}", [line * (1_000_000 // len(line.encode()))] * size))
            return {OURS: rig.sim({"RequestType": "get", "OutputFormat": output_format}, url),
                    "undici": [*NODE, "download", url, output_format]}
        return commands

    def new_data(_: str, size: int) -> Commands:
        url = rig.url(rig.records(size))
        step = {"RequestType": "getnewdata", "Emit": "records"}
        return {OURS: rig.sim(step, url, "--state", "state", "--output", "out"),
                "undici": [*NODE, "new-data", url, "state"]}

    def one_get(path: str, _: int) -> Commands:
        return {OURS: rig.sim({"RequestType": "get"}, rig.url(path)), "curl": ["curl", "-sf", rig.url(path)]}

    def content(output: bytes) -> object:
        row = json.loads(output)
        return row["Content"] or row["ContentText"]

    yield Race("row by row, one at a time", posting(1), "/accept", 30_000, "rows", ceiling=lambda: wrk(rig, 1, "http"))
    for scheme, title in [("http", "16 in flight"), ("https", "16 in flight, TLS")]:
        yield Race(title, posting(16, scheme), "/accept", 200_000, "rows",
                   ceiling=lambda scheme=scheme: wrk(rig, 16, scheme))
    yield Race("64 in flight, 20 ms latency", posting(64), "/slow", 6400, "rows", ceiling=lambda: ("64 ÷ 20 ms", 3200))
    # nginx answers /accept before it has read the body, and undici would then stop sending.
    yield Race("bulk, 1M rows through a template", bulk(rig.customers), "/read", 1_000_000, "rows")
    yield Race("bulk, 1M rows of random words", bulk(rig.varied_customers), "/read", 1_000_000, "rows")
    yield Race("100 MB response to Base64", download("base64"), "/", 100, "MB", content)
    yield Race("100 MB response to Text", download("text"), "/", 100, "MB", content)
    yield Race("GET New data, 1M records, with `--state`", new_data, "", 1_000_000, "records",
               lambda output: hashlib.sha256(output).digest())
    yield Race("`--per-row-runs 1`", with_flags(1, "one run", "--per-row-runs", "1"), "/accept", 30_000, "rows")
    yield Race("16 in flight, with `--state`", with_flags(16, "without", "--state", "state", "--output", "out"),
               "/accept", 200_000, "rows")
    yield Race("16 in flight, with a `json_path` condition", with_condition, "/accept", 200_000, "rows")
    yield Race("start to exit, one GET", one_get, "/accept", 1, "runs", bool, rounds=10)


def check_same_result(rig: Rig, race: Race) -> None:
    results = []
    for command in (race.commands(race.path, race.size) if race.digest else race.commands("/keep", 500)).values():
        rig.time(command)
        results.append(race.digest((rig.folder / "out").read_bytes()) if race.digest else rig.received())
    assert results[0] and all(result == results[0] for result in results), f"{race.title}: the results differ"


def print_race(rig: Rig, race: Race, rounds: int) -> None:
    check_same_result(rig, race)
    commands = race.commands(race.path, race.size)
    for _ in range(rounds * race.rounds):
        for name, command in commands.items():
            rig.time(command, race.timings.setdefault(name, Timing()))
        if race.ceiling:
            name, rate = race.ceiling()
            race.timings.setdefault(name, Timing()).seconds.append(race.size / rate)
    ours = race.timings[OURS].median
    for name, timing in race.timings.items():
        cells = [race.title if name == OURS else "", name, f"{timing.median:.3g} s ± {timing.spread:.0%}",
                 f"{race.size / timing.median:,.0f} {race.unit}/s", f"{timing.peak_mib:.0f}" if timing.peak_mib else "",
                 "" if name == OURS else f"{timing.median / ours:.2f}x"]
        print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="just the rows whose title matches this regular expression")
    parser.add_argument("--features", action="store_true", help="time each feature at two sizes, with no peers")
    arguments = parser.parse_args()
    with open_rig() as rig:
        if arguments.features:
            return print_features(rig, arguments.only, arguments.rounds)
        install_undici()
        print("| Work | Client | Median | Rate | Peak MiB | host-sim's speed against it |\n|---|---|---|---|---|---|")
        for race in races(rig):
            if re.search(arguments.only, race.title):
                print_race(rig, race, arguments.rounds)


if __name__ == "__main__":
    main()
