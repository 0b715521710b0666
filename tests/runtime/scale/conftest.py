import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
ISOLATED = ROOT / "tools" / "isolated"


@pytest.fixture(scope="session")
def isolated():
    """Run Python in a network that has only loopback. Ray is never started anywhere else."""
    if not shutil.which("unshare") or subprocess.run([ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("A private network namespace needs Linux, root and iproute2.")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        command = [ISOLATED, sys.executable, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
        assert done.returncode == 0, done.stderr[-3000:]
        return done

    return run
