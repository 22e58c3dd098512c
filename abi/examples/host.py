#!/usr/bin/env python3
"""A host in Python. ../README.md has the usage and walks through it."""
import ctypes
import json
import os
import signal
import sys
from ctypes import byref, c_char_p, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, BinaryIO, Optional

ABI_MAJOR = 1
NEED_INPUT, ASK, OUTPUT, REJECT, CHECKPOINT, LOG, END = range(1, 8)
FLAG_ESSENTIAL = 2
INPUT_END = 1


class Event(ctypes.Structure):
    _fields_ = [("size", c_uint32), ("kind", c_uint32), ("flags", c_uint64), ("id", c_uint64), ("first_row", c_uint64),
                ("row_count", c_uint64), ("settled_row", c_uint64), ("data", c_void_p), ("data_size", c_uint64)]


class Input(ctypes.Structure):
    _fields_ = [("size", c_uint32), ("flags", c_uint32), ("data", c_char_p), ("data_size", c_uint64),
                ("label", c_uint64), ("key", c_char_p), ("key_size", c_uint64)]


class Refused(Exception):
    pass


class Connector:
    """One handle."""

    def __init__(self, plugin: str) -> None:
        self.library = ctypes.CDLL(plugin)
        if self.library.epc_abi_version() >> 16 != ABI_MAJOR:
            raise Refused(f"{plugin} has another major ABI version")
        self.library.epc_last_error.restype = c_void_p
        self.handle = c_void_p()
        self.check(self.library.epc_create(byref(self.handle)))

    def check(self, status: int) -> None:
        if status != 0:
            size = c_uint64()
            error = self.library.epc_last_error(self.handle, byref(size))
            raise Refused(ctypes.string_at(error, size.value).decode())

    def call(self, function: str, *arguments: Any) -> None:
        self.check(getattr(self.library, f"epc_{function}")(self.handle, *arguments))

    def close(self) -> None:
        self.library.epc_destroy(self.handle)


def sized(data: bytes) -> tuple[bytes, c_uint64]:
    return data, c_uint64(len(data))


def feed(connector: Connector, rows: BinaryIO) -> None:
    chunk = rows.read(64 << 10) + rows.readline()
    connector.call("feed", byref(Input(ctypes.sizeof(Input), 0 if chunk else INPUT_END, chunk, len(chunk))))


def answer(connector: Connector, ask_id: int, question: dict[str, Any]) -> None:
    is_variable = question["Kind"] == "secret" and question["Name"].startswith("env:")
    secret = os.environ.get(question["Name"][4:]) if is_variable else None
    reply = secret if secret is not None else "this host has only secrets named env:NAME, where NAME is set"
    connector.call("answer", c_uint64(ask_id), c_uint32(secret is None), *sized(reply.encode()))


def save(path: Path, checkpoint: bytes) -> None:
    """A crash at any moment leaves either the old checkpoint or the new one."""
    sys.stdout.buffer.flush()
    draft = path.with_name(path.name + ".new")
    with draft.open("wb") as file:
        file.write(checkpoint)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


def run(connector: Connector, rows: Optional[BinaryIO], checkpoint: Optional[Path]) -> int:
    options = {"HasInput": rows is not None, "Resumable": checkpoint is not None,
               "Checkpoint": checkpoint.read_text() if checkpoint and checkpoint.exists() else None}
    number = c_uint64()
    connector.call("start", *sized(json.dumps(options).encode()), byref(number))
    # Python runs this between two statements, not inside the signal's real handler.
    signal.signal(signal.SIGINT, lambda *_: connector.call("cancel", number))

    event = Event(ctypes.sizeof(Event))
    while True:
        connector.call("next", c_uint32(100), byref(event))
        data = ctypes.string_at(event.data, event.data_size)
        if event.kind == NEED_INPUT and rows:
            feed(connector, rows)
        elif event.kind == ASK:
            answer(connector, event.id, json.loads(data))
        elif event.kind == OUTPUT:
            sys.stdout.buffer.write(data)
        elif event.kind == REJECT:
            print(f"rows {event.first_row}-{event.first_row + event.row_count - 1}: {data.decode()}", file=sys.stderr)
        elif event.kind == CHECKPOINT:
            if checkpoint:
                save(checkpoint, data)
        elif event.kind == END:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            print(data.decode(), file=sys.stderr)
            return 1 if json.loads(data)["Status"].startswith("Failed") else 0
        elif event.flags & FLAG_ESSENTIAL:
            connector.call("cancel", number)


def main(plugin: str, configuration: str, rows: str = "none", checkpoint: str = "") -> int:
    connector = Connector(plugin)
    try:
        connector.call("configure", *sized(Path(configuration).read_bytes()))
        return run(connector, open(rows, "rb") if rows != "none" else None, Path(checkpoint) if checkpoint else None)
    finally:
        connector.close()


if __name__ == "__main__":
    try:
        if not 3 <= len(sys.argv) <= 5:
            raise Refused("usage: host.py PLUGIN CONFIGURE.json [ROWS.jsonl|none [CHECKPOINT]]")
        sys.exit(main(*sys.argv[1:]))
    except (Refused, OSError) as problem:
        print(problem, file=sys.stderr)
        sys.exit(2)
