"""The two packages, unpacked outside the checkout. packaging/prove.sh tries them on a bare system."""
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from built import PLUGIN, output_of, unsanitized
from harness import BUILD, ROOT, Api, Workspace

pytestmark = unsanitized
CONSUMER = ROOT / "tests" / "abi" / "consumer"
PLUGINS = Path("lib/endpoint-connector/plugins")
SHARED = Path("share/endpoint-connector")


@pytest.fixture(scope="module")
def packages(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("packages")
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    output_of("dpkg-deb", "--extract", *folder.glob("*.deb"), folder / "deb")
    (folder / "deb" / "usr").rename(folder / "from deb")
    (folder / "from tar").mkdir()
    output_of("tar", "-xf", *folder.glob("*.tar.gz"), "--strip-components=1", "-C", folder / "from tar")
    return folder


@pytest.fixture(params=["from deb", "from tar"])
def prefix(request: pytest.FixtureRequest, packages: Path) -> Path:
    return packages / request.param


def manifest_in(prefix: Path) -> dict:
    return json.loads((prefix / PLUGINS / "endpoint-connector.manifest.json").read_text())


def loaded_by(*command: object, **options: object) -> set[Path]:
    """Runs a command, and gives the libraries that it really loaded."""
    log = output_of("sh", "-c", 'LD_DEBUG=files "$@" 2>&1 >/dev/null', "sh", *command, **options)
    return {Path(file).parent.resolve() / Path(file).name for file in re.findall(r"calling init: (/.*)", log)}


def test_the_demo_runs(prefix: Path) -> None:
    demo = output_of(prefix / SHARED / "host-sim/examples/demo/run.sh", PATH=f"{prefix / 'bin'}:/usr/bin:/bin")
    assert "Dear Cecílie" in demo


def test_it_holds_what_a_host_needs(prefix: Path) -> None:
    for folder in ("schemas", "abi/examples", "plugin/docs"):
        sources = {file.name for file in (ROOT / folder).glob("*.*")} - {"CMakeLists.txt"}
        assert {file.name for file in (prefix / SHARED / folder).glob("*.*")} == sources
    manifest = manifest_in(prefix)
    description = json.loads(output_of(prefix / "bin/host-sim", "describe"))
    assert all(manifest[key] == description[key] for key in ("Name", "Version", "Abi"))
    assert (prefix / PLUGINS / manifest["Library"]).is_file()
    assert f"## {manifest['Version']}\n" in (prefix / SHARED / "packaging/CHANGELOG.md").read_text()


def test_find_package_finds_it(prefix: Path, tmp_path: Path) -> None:
    output_of("cmake", "-S", CONSUMER, "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    assert prefix / PLUGINS / PLUGIN.name in loaded_by(tmp_path / "consumer")


def test_pkg_config_finds_it(prefix: Path, tmp_path: Path) -> None:
    # pkg-config can't put a space into a variable's value.
    (tmp_path / "prefix").symlink_to(prefix)
    flags = output_of("pkg-config", "--cflags", "--libs", "endpoint_connector",
                      PKG_CONFIG_PATH=tmp_path / "prefix/lib/pkgconfig")
    output_of("cc", CONSUMER / "consumer.c", "-o", tmp_path / "consumer", *shlex.split(flags))
    assert prefix / PLUGINS / PLUGIN.name in loaded_by(tmp_path / "consumer")


def test_the_deb_depends_on_debians_libraries_and_brings_none(packages: Path) -> None:
    depends = output_of("dpkg-deb", "--field", *packages.glob("*.deb"), "Depends")
    for needed in ("libpoconetssl", "libssl3", "libre2", "libsimdjson", "libsqlite3", "libcsv", "libstdc++6"):
        assert needed in depends
    assert all(file.name.startswith("libendpoint_connector") for file in (packages / "from deb").rglob("*.so*"))


def test_the_dropped_plugin_folder_takes_only_the_listed_libraries_from_the_system(
        packages: Path, work: Workspace, api: Api) -> None:
    agent = shutil.copytree(packages / "from tar" / PLUGINS, work.folder / "agent plugins")
    get = work.write("get.json", {"Step": {"RequestType": "get"}, "Endpoint": {"Url": api.url}})
    output_of("cc", CONSUMER / "consumer.c", "-o", "consumer", "-I", packages / "from tar/include", agent / PLUGIN.name,
              f"-Wl,-rpath,{agent}", cwd=work.folder)
    output_of(BUILD / "bin/c_host", agent / PLUGIN.name, get, cwd=work.folder)
    assert len(api.requests) == 1

    loaded = loaded_by(work.folder / "consumer")
    from_system = {file.name for file in loaded if agent not in file.parents and not file.name.startswith("ld-")}
    assert from_system == set(manifest_in(packages / "from tar")["SystemLibraries"])
    assert {file for file in loaded if agent in file.parents} == set(agent.rglob("*.so*"))


def test_the_unpacked_simulator_takes_only_the_listed_libraries_from_the_system(packages: Path) -> None:
    prefix = packages / "from tar"
    from_system = {file.name for file in loaded_by(prefix / "bin/host-sim", "describe")
                   if prefix not in file.parents and not file.name.startswith("ld-")}
    assert from_system == set(manifest_in(prefix)["SystemLibraries"])


@pytest.mark.parametrize("folder", [PLUGINS / "endpoint-connector", "lib/endpoint-connector/simulator"])
def test_each_bundled_library_has_its_licence(packages: Path, folder: str) -> None:
    bundle = packages / "from tar" / folder
    sources = (bundle / "licenses/SOURCES.txt").read_text().splitlines()
    assert len(sources) == len([file for file in bundle.glob("*.so*") if "endpoint_connector" not in file.name]) > 0
    for line in sources:
        assert "opyright" in (bundle / "licenses" / f"{line.partition(':')[0]}.txt").read_text()
