"""The built plugin, and how to run the programs that load it."""
import subprocess
from typing import Any

import pytest

from harness import BUILD, ENVIRONMENT, IS_SANITIZED, Outcome

PLUGIN = BUILD / "plugins" / "libendpoint_connector.so"
CORE = max(PLUGIN.parent.glob("endpoint-connector/*_core.so.*"), key=lambda file: file.stat().st_mtime)
C_HOST = BUILD / "bin" / "c_host"
TEST_BIN = BUILD / "test-bin"

unsanitized = pytest.mark.skipif(IS_SANITIZED, reason="a sanitized library needs a program with the same sanitizer")


def execute(*command: Any, cwd: Any = None, **variables: Any) -> Outcome:
    environment = {**ENVIRONMENT, **{name: str(value) for name, value in variables.items()}}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True,
                          timeout=600)
    return Outcome(done.returncode, done.stdout, done.stderr)


def output_of(*command: Any, **options: Any) -> str:
    """The command must succeed."""
    outcome = execute(*command, **options)
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    return outcome.stdout
