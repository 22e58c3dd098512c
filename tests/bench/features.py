"""Times each feature through each interface, at one size and at ten times that."""
import gzip
import re
from typing import Any, Callable, Iterable

from rig import BUILD, HOST_SIM, TEMPLATE, Rig, Timing, compact, customer

TYPES = {"ID": "int", "Name": "string", "Email": "string", "Amount": "decimal", "Note": "string", "Active": "bool"}
SCHEMA = {"Columns": [{"Name": name, "DataType": kind} for name, kind in TYPES.items()]}
POST = {"Data": TEMPLATE, "Concurrency": 16}
GET = {"RequestType": "get"}
AWKWARD = 'Příliš "žluťoučký"\tkůň\\ <&> 日本語 😀\n' * 4
Feature = tuple[str, int, str, Callable[[int], list[str]]]


def features(rig: Rig) -> list[Feature]:
    def listed(items: Iterable[Any], before: str = "", after: str = "") -> Iterable[str]:
        yield before + "["
        yield from (("," if index else "") + compact(item) for index, item in enumerate(items))
        yield "]" + after

    def lines(name: str, size: int, row: Callable[[int], Any]) -> str:
        return rig.write(f"{name}-{size}.jsonl", (compact(row(number)) + "\n" for number in range(size)))

    def csv(size: int) -> str:
        row = '{ID},{Name},{Email},{Amount},"{Note}",{Active}\n'
        return rig.write(f"{size}.csv", (row.format(**customer(number)) if number >= 0 else ",".join(TYPES) + "\n"
                                         for number in range(-1, size)))

    def array(size: int) -> str:
        return rig.write(f"array-{size}.json", listed(map(customer, range(size))))

    def table(size: int) -> str:
        cells = (list(customer(number).values()) for number in range(size))
        return rig.write(f"table-{size}.json", listed(cells, f'{{"Schema":{compact(SCHEMA)},"Rows":', "}"))

    def packed(size: int) -> str:
        (rig.folder / f"{size}.gz").write_bytes(gzip.compress((rig.folder / array(size)).read_bytes(), 6))
        return f"/packed/{size}.gz"

    def post(step: dict[str, Any], source: Callable[[int], str], *flags: Any, path: str = "/accept") -> Any:
        return lambda size: rig.sim(step, rig.url(path), "--input", source(size), *flags)

    def get(step: dict[str, Any], path: Callable[[int], str]) -> Any:
        return lambda size: rig.sim({**GET, **step}, rig.url(path(size)))

    def from_c(step: dict[str, Any], bulk: bool) -> Any:
        configuration = rig.document({"Step": step, "Endpoint": {"Url": rig.url("/accept")}, "Bulk": bulk})
        return lambda size: [str(BUILD / "bin/c_host"), str(BUILD / "plugins/libendpoint_connector.so"), configuration,
                             rig.customers(size)]

    def local(step: dict[str, Any], size: int, *flags: str) -> list[str]:
        return [HOST_SIM, "run", rig.document(step), "--local", f"platform-{size}", *flags]

    def read_back(size: int) -> list[str]:
        if not (rig.folder / f"platform-{size}").exists():
            rig.time(local(POST, size, "--input", rig.customers(size)))
        return local({"RequestType": "getnewdata", "Emit": "records", "Limit": size}, size, "--state", "state")

    def loop(size: int) -> list[str]:
        body = [{"_type": "REST_CONNECTOR", "_name": "call", "_inputParams": GET}]
        task = {"_type": "DO_WHILE", "_name": "loop", "_loopCondition": f"$.loop.iteration < {size}", "_loopOver": body}
        return rig.sim({"RequestType": "workflow", "Workflow": {"_taskDefs": [task]}}, rig.url("/accept"))

    def pages(size: int) -> list[str]:
        paging = {"Next": "json_path(SYS.RESPONSE_PAYLOAD, '$.next')", "Param": "after", "MaxPages": size}
        return rig.sim({**GET, "Paging": paging, "Emit": "records", "RecordsPath": "$.items"}, rig.url("/page"))

    def wide(size: int) -> str:
        return lines("wide", size, lambda number: {f"Column{index}": number + index for index in range(500)})

    def huge(size: int) -> str:
        return lines("huge", size, lambda number: {**customer(number), "Note": "0123456789" * 100_000})

    def awkward(size: int) -> str:
        return lines("awkward", size, lambda number: {**customer(number), "Note": AWKWARD})

    bulk, rows, schema = {"Data": TEMPLATE}, rig.customers, rig.document(SCHEMA)
    xml = {"DataContentType": "xml"}
    every_column = {"Data": "[" + ",".join(f"${{input.Column{index}}}" for index in range(500)) + "]"}
    placed = {**POST, "Path": "${input.ID}/${input.Name}", "QueryParams": [{"key": "e", "value": "${input.Email}"}],
              "Headers": [{"key": "X-Note", "value": "${input.Note}"}]}
    tolerant = {"ErrorHandling": {kind: {"AcceptanceNumber": -1} for kind in ("Functional", "Input")}}
    return [
        ("bulk: JSON Lines", 100_000, "rows", post(bulk, rows, "--bulk")),
        ("bulk: JSON Lines, schema", 100_000, "rows", post(bulk, rows, "--bulk", "--schema", schema)),
        ("bulk: CSV", 100_000, "rows", post(bulk, csv, "--bulk")),
        ("bulk: CSV, schema", 100_000, "rows", post(bulk, csv, "--bulk", "--schema", schema)),
        ("bulk: JSON array", 100_000, "rows", post(bulk, array, "--bulk")),
        ("bulk: vendor's table", 100_000, "rows", post(bulk, table, "--bulk")),
        ("bulk: XML body", 100_000, "rows", post(xml, rows, "--bulk")),
        ("bulk: 500 columns", 2000, "rows", post(every_column, wide, "--bulk")),
        ("bulk: escapes, JSON", 50_000, "rows", post({"Data": '"Re: ${input.Note}"'}, awkward, "--bulk")),
        ("bulk: escapes, XML", 50_000, "rows", post(xml, awkward, "--bulk")),
        ("bulk: batches of 100", 100_000, "rows", post({**POST, "Batch": {"MaxRows": 100}}, rows, "--bulk")),
        ("bulk: from a C host", 100_000, "rows", from_c(bulk, True)),
        ("rows: 16 in flight", 20_000, "rows", post(POST, rows)),
        ("rows: from a C host", 20_000, "rows", from_c(POST, False)),
        ("rows: 1,024 in flight", 20_000, "rows", post({**POST, "Concurrency": 1024}, rows)),
        ("rows: 1 MB cells", 20, "rows", post(POST, huge)),
        ("rows: placeholders in URL and headers", 20_000, "rows", post(placed, rows)),
        ("rows: JSON output", 20_000, "rows", post({**POST, "OutputFormat": "JSON"}, rows)),
        ("rows: all refused", 20_000, "rows", post({**POST, **tolerant}, rows, "--rejects", "rejects", path="/refuse")),
        ("rows: all bad", 20_000, "rows", post({"Data": "${input.No}", **tolerant}, rows, "--rejects", "rejects")),
        ("answer: gzip", 50_000, "records", get({"OutputFormat": "Text"}, packed)),
        ("answer: chunked", 50_000, "records", get({}, lambda size: f"/chunked/{array(size)}")),
        ("answer: JSON", 50_000, "records", get({"OutputFormat": "JSON"}, lambda size: f"/{array(size)}")),
        ("answer: Emit records", 50_000, "records", get({"Emit": "records"}, lambda size: f"/{array(size)}")),
        ("paging", 2000, "pages", pages),
        ("workflow loop", 1000, "passes", loop),
        ("platform: GET New data", 5000, "records", read_back),
        ("platform: POST", 5000, "rows", lambda size: local(POST, size, "--input", rows(size))),
    ]


def print_features(rig: Rig, only: str, rounds: int) -> None:
    print("| Feature | Size | Seconds | At ten times | Rate there | Peak MiB | At ten times |\n" + "|---" * 7 + "|")
    for title, size, unit, command_for in features(rig):
        if re.search(only, title):
            small, large = Timing(), Timing()
            commands = [(command_for(size), small), (command_for(10 * size), large)]
            for command, timing in commands * rounds:
                rig.time(command, timing, (1,) if title.startswith("rows: all") else (0,))
            print(f"| {title} | {size:,} {unit} | {small.median:.2g} | {large.median:.2g} "
                  f"| {10 * size / large.median:,.0f}/s | {small.peak_mib:.0f} | {large.peak_mib:.0f} |", flush=True)
