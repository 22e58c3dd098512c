"""The plugin leaves its host's process as it found it, and is safe beside the host's own libraries."""
import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import pytest

from built import C_HOST, CORE, IS_SANITIZED, PLUGIN, TEST_BIN, execute, output_of, unsanitized
from harness import ROOT, Api, Workspace, json_lines
from servers import Nginx


def get(url: str, **endpoint: Any) -> str:
    return json.dumps({"Step": {"RequestType": "get"}, "Endpoint": {"Url": url, **endpoint}})


def test_a_thousand_cycles_leave_the_process_as_it_was(nginx: Nginx) -> None:
    configuration = get(nginx.url("tls", "/tls", host="localhost"), Tls=nginx.tls())
    # Memory in a thread's cache of freed blocks would count as in use.
    outcome = execute(TEST_BIN / "watchful_host", PLUGIN, configuration, 1000,
                      GLIBC_TUNABLES="glibc.malloc.tcache_count=0")
    assert (outcome.code, outcome.stderr) == (0, "")
    before, in_a_run, memory_before, memory_after, after = outcome.rows
    assert in_a_run == {"Sockets": 1, "Inheritable": 0}
    assert after == before
    if not IS_SANITIZED:
        # The smallest allocation, lost in each cycle, would come to 32,000 bytes.
        assert memory_after["HeapBytes"] - memory_before["HeapBytes"] < 16_000
        # The C library keeps a few threads' stacks and arenas for reuse.
        assert memory_after["Mappings"] - memory_before["Mappings"] <= 16


def beside_poco(nginx: Nginx, mode: str, server: str) -> list[Any]:
    configuration = get(nginx.url(server, "/tls"), Tls=nginx.tls())
    return json_lines(output_of(TEST_BIN / "poco_host", PLUGIN, configuration, nginx.ports["tls"], mode))


@pytest.mark.parametrize("server, cause", [("stranger", "isn't trusted"), ("other", "isn't for the host name")])
def test_a_host_that_accepts_any_certificate_weakens_nothing(nginx: Nginx, server: str, cause: str) -> None:
    own_before, end, own_after = beside_poco(nginx, "accept-all", server)
    assert cause in end["Error"]["Message"]
    assert own_before and own_after


def test_a_strict_host_does_not_come_to_trust_our_ca(nginx: Nginx) -> None:
    own_before, end, own_after = beside_poco(nginx, "strict", "tls")
    assert end["Status"] == "FinishedSuccess"
    assert not own_before and not own_after


def other_version_of(library: str, folder: Path) -> Path:
    """A copy of one of the core's libraries under another soname, which is how another version looks to the loader."""
    [(soname, path)] = re.findall(rf"({library}\.so\S*) => (\S+)", output_of("ldd", CORE))
    other = folder / (soname[:-1] + "x")
    other.write_bytes(Path(path).read_bytes().replace(soname.encode(), other.name.encode()))
    return other


@unsanitized
@pytest.mark.parametrize("library", ["libPocoFoundation", "libpugixml", "libre2", "libsimdjson"])
def test_a_host_linked_to_another_version_gets_a_refusal(work: Workspace, api: Api, library: str) -> None:
    other = other_version_of(library, work.folder)
    outcome = execute(C_HOST, PLUGIN, work.write("get.json", get(api.url)), cwd=work.folder, LD_PRELOAD=other)
    assert outcome.code == 2
    error = json.loads(outcome.stderr.partition(": ")[2])
    assert error["Code"] == "unusable"
    assert f"needs {library}.so" in error["Message"] and str(other) in error["Message"]


def test_no_library_is_loaded_from_the_working_directory(work: Workspace, api: Api) -> None:
    for soname in re.findall(r"(\S+) => ", output_of("ldd", CORE)):
        (work.folder / soname).write_text("not a library, and too short for one")
    assert work.run({"RequestType": "get"}, "--url", api.url).code == 0


def python_host_after(work: Workspace, prelude: str, plugin: Any, url: str) -> str:
    configuration = work.folder / work.write("get.json", get(url))
    script = f"import ctypes, host, os; {prelude}; exit(host.main({str(plugin)!r}, {str(configuration)!r}))"
    return output_of(sys.executable, "-B", "-c", script, cwd=PLUGIN.parent, PYTHONPATH=ROOT / "abi" / "examples")


@unsanitized
def test_another_plugins_private_poco_is_no_obstacle(work: Workspace, api: Api) -> None:
    other = other_version_of("libPocoFoundation", work.folder)
    assert '"200"' in python_host_after(work, f"ctypes.CDLL({str(other)!r})", PLUGIN, api.url)


@unsanitized
def test_a_host_may_change_its_directory_after_loading(work: Workspace, api: Api) -> None:
    relative = f"./{PLUGIN.name}"
    assert '"200"' in python_host_after(work, f"ctypes.CDLL({relative!r}); os.chdir('/')", relative, api.url)


def test_a_missing_core_is_named_in_valid_json(work: Workspace, api: Api) -> None:
    folder = work.folder / 'odd "name" \\ é'
    folder.mkdir()
    outcome = execute(C_HOST, shutil.copy(PLUGIN, folder), work.write("get.json", get(api.url)), cwd=work.folder)
    assert outcome.code == 2
    assert re.search("can't load its core: .*_core.so", json.loads(outcome.stderr.partition(": ")[2])["Message"])


def test_a_write_to_a_closed_tls_connection_doesnt_kill_the_host(work: Workspace, nginx: Nginx) -> None:
    # This host leaves SIGPIPE as it is by default.
    step = {"Idempotent": True, "ErrorHandling": {"Technical": {"RetryNumber": 20, "RetryDelay": 0}}}
    work.write("configure.json", {"Step": step, "Endpoint": {"Url": nginx.url("tls", "/drop"), "Tls": nginx.tls()}})
    outcome = execute(C_HOST, PLUGIN, "configure.json", work.write("rows", [{"A": "x" * 8_000_000}]), cwd=work.folder)
    assert outcome.code == 1 and "(21 attempts)" in outcome.stderr
