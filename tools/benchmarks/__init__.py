"""The code behind `tools/bench`: a module for each part, with a `run(bench)` that prints its tables."""
