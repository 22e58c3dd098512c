"""What the tests of --state share: an API that lists records, and a check of what was stored."""
import random
from typing import Any
from urllib.parse import parse_qs, urlsplit

from harness import Request, Workspace
from schemas import check_against

NEW_DATA = {"RequestType": "getnewdata", "Emit": "records"}
FILES = ["--state", "state.json", "--output", "out.jsonl", "--rejects", "rejects.jsonl"]


def since_and_limit(request: Request) -> tuple[int, int]:
    query = parse_qs(urlsplit(request.target).query)
    return int(query.get("since", ["0"])[0]), int(query["limit"][0])


class Feed:
    """An `answer` for Api. IDs count from 1, timestamps are epoch seconds, and ties come shuffled."""

    def __init__(self) -> None:
        self.records: list[dict] = []
        self.random = random.Random(1)

    def add(self, count: int, ties: int = 1) -> None:
        start = self.records[-1]["Created"] + 1 if self.records else 1_700_000_000
        self.records += [{"ID": len(self.records) + 1 + index, "Created": start + index // ties}
                         for index in range(count)]

    def __call__(self, request: Request) -> Any:
        since, limit = since_and_limit(request)
        later = [record for record in self.records if record["Created"] >= since]
        return 200, sorted(later, key=lambda record: (record["Created"], self.random.random()))[:limit]


def numbered(first: int, last: int) -> list[dict]:
    return [{"ID": number} for number in range(first, last + 1)]


def through(last: int) -> list[int]:
    return list(range(1, last + 1))


def ids_in(rows: list) -> list[int]:
    return sorted(row["ID"] for row in rows)


def checked_state(work: Workspace, name: str = "state.json") -> Any:
    """The state, once it and its checkpoint have passed their schemas."""
    stored = work.json(name)
    check_against("state", stored)
    check_against("checkpoint", stored["State"]["Checkpoint"])
    return stored["State"]
