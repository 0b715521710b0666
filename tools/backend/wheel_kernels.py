"""Hatchling, with the kernels compiled into the wheel so that the first run need not compile them.

This is both the build backend and its hook. A hook alone cannot ask for the project's dependencies without
also having them installed for editable builds, which compile nothing.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from hatchling import build as _hatchling
from hatchling.build import *  # noqa: F403
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_WANTED = os.environ.get("STREAMCLUST_PRECOMPILE") != "0"
_DEVELOPMENT_VARIABLES = ("NUMBA_BOUNDSCHECK", "NUMBA_CACHE_LOCATOR_CLASSES")


def get_requires_for_build_wheel(config_settings: dict[str, object] | None = None) -> list[str]:
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    needed = project["dependencies"] if _WANTED else []
    return [*_hatchling.get_requires_for_build_wheel(config_settings), *needed]


class Kernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, dict[str, str]]) -> None:
        self._cache = tempfile.TemporaryDirectory()
        if version == "editable" or not _WANTED:
            return
        self.app.display_info(
            "Compiling streamclust's kernels. STREAMCLUST_PRECOMPILE=0 leaves that to first use."
        )
        environment = {
            name: value for name, value in os.environ.items() if name not in _DEVELOPMENT_VARIABLES
        }
        environment["NUMBA_CACHE_DIR"] = self._cache.name
        environment.pop("PYTHONSAFEPATH", None)
        command = [sys.executable, "-m", "streamclust.runtime.precompiling"]
        if subprocess.run(command, cwd=self.root, env=environment).returncode:
            self.app.display_warning(
                "Not all kernels were compiled. The rest will be when they are first used."
            )
        for file in Path(self._cache.name).rglob("*streamclust.*.nb[ic]"):
            build_data["force_include"][str(file)] = f"streamclust/core/kernels/compiled/{file.name}"

    def finalize(self, *_: object) -> None:
        self._cache.cleanup()
