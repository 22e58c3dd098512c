"""The simulator finds the connector as an agent does: a broken library is named and skipped."""
import json
import os
import shutil
from pathlib import Path
from typing import Callable

import pytest

from built import PLUGIN, TEST_BIN
from harness import Api, Workspace


def built(name: str) -> Callable[[Path], object]:
    return lambda file: shutil.copy(TEST_BIN / "broken" / f"{name}.so", file)


@pytest.mark.parametrize("make, cause", [
    (built("other_major"), "its ABI version is 2, and this host needs 1"),
    (built("no_version"), "it doesn't export epc_abi_version"),
    (built("no_feed"), "it doesn't export epc_feed"),
    (built("missing_symbol"), "undefined symbol: defined_nowhere"),
    (built("no_description"), "it can't describe itself"),
    (built("bad_json"), "its description isn't JSON"),
    (built("other_name"), "ftp-connector"),
    (lambda file: file.write_bytes(PLUGIN.read_bytes()[:5000]), "it is cut short"),
    (lambda file: file.write_text("INPUT(-lother)\n" * 9), "it isn't a shared library"),
    (Path.touch, "it isn't a shared library"),
    (Path.mkdir, "it isn't a shared library"),
    (os.mkfifo, "it isn't a shared library"),
    (lambda file: file.symlink_to("gone"), "No such file"),
])
def test_a_broken_plugin_is_named_and_skipped(work: Workspace, make: Callable[[Path], object], cause: str) -> None:
    folder = work.folder / "plugins"
    folder.mkdir()
    make(folder / "broken.so")
    alone = work.sim("describe", "--plugin-dir", "plugins")
    assert alone.code == 2
    assert "no usable endpoint connector in plugins" in alone.stderr

    shutil.copytree(PLUGIN.parent, folder, dirs_exist_ok=True)
    beside = work.sim("describe", "--plugin-dir", "plugins")
    assert json.loads(beside.stdout)["Abi"] == "1.0"
    [warning] = beside.stderr.splitlines()
    assert "skipping plugins/broken.so" in warning and cause in warning


def test_a_copy_of_the_plugin_folder_works_and_needs_its_core(work: Workspace, api: Api) -> None:
    shutil.copytree(PLUGIN.parent, work.folder / "my plugins")
    flags = ("--url", api.url, "--plugin-dir", "my plugins")
    outcome = work.run({"RequestType": "get"}, *flags)
    assert outcome.rows[0]["StatusCode"] == "200"
    assert "skipping" not in outcome.stderr

    shutil.rmtree(work.folder / "my plugins" / "endpoint-connector")
    outcome = work.run({"RequestType": "get"}, *flags)
    assert outcome.code == 2
    assert "can't load its core" in outcome.stderr


def test_a_link_to_the_library_finds_the_core_beside_the_real_file(work: Workspace) -> None:
    (work.folder / "connector.so").symlink_to(PLUGIN)
    assert work.sim("describe", "--plugin-dir", ".").code == 0


def test_of_two_connectors_the_first_by_name_is_used(work: Workspace) -> None:
    shutil.copytree(PLUGIN.parent, work.folder / "plugins")
    shutil.copy(PLUGIN, work.folder / "plugins" / "spare.so")
    outcome = work.sim("describe", "--plugin-dir", "plugins")
    assert outcome.code == 0
    assert "spare.so: an earlier library is the connector already" in outcome.stderr


def test_a_missing_directory_is_named(work: Workspace) -> None:
    outcome = work.sim("describe", "--plugin-dir", "nowhere")
    assert outcome.code == 2
    assert "nowhere: No such file or directory" in outcome.stderr
