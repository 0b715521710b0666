import sys

from streamclust.cli import run_process

sys.exit(run_process())
