"""Imports point one way."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "streamclust"
LAYERS = [
    {
        "errors",
        "core",
        "core.records",
        "core.config",
        "core.cores",
        "core.times",
        "core.tuning",
        "core.kernels",
    },
    {"core.text"},
    {"core.labels"},
    {"core.online"},
    {"core.batch"},
    {"core.engine"},
    {"derived"},
    {"runtime", "runtime.lag", "runtime.storage"},
    {"runtime.scale"},
    {"clusterer"},
    {"sources"},
    {"frames"},
    {"oneshot"},
    {"estimators"},
    {"runtime.pacing"},
    {"runtime.consumer"},
    {"runtime.streaming", "runtime.delivery", "runtime.pauses", "runtime.sharing"},
    {"server"},
    {"cli"},
    {"__init__", "__main__"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
IO_MODULES = {"asyncio", "aiohttp", "socket", "sqlite3", "subprocess"}


def layer(names):
    """That of a module, given by the parts of its name after the package's."""
    return next((name for name in (".".join(names[:2]), *names[:1]) if name in DEPTH), "__init__")


def layer_of(path):
    return layer(path.relative_to(PACKAGE).with_suffix("").parts)


def imports(path):
    """Also those inside functions, and those for type checking."""
    package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize(
    "path", sorted(PACKAGE.rglob("*.py")), ids=lambda path: str(path.relative_to(PACKAGE))
)
def test_a_module_imports_only_the_layers_above_it(path):
    part = layer_of(path)
    assert part != "__init__" or path == PACKAGE / "__init__.py", "give it a place in LAYERS"
    for top, *rest in imports(path):
        if top == "streamclust":
            imported = layer(rest)
            assert DEPTH[imported] <= DEPTH[part], f"{part} imports {imported}"
        if DEPTH[part] <= DEPTH["derived"]:
            assert top not in IO_MODULES, f"{part} is synchronous and does no I/O"


def test_only_the_core_touches_the_window_and_the_arrays():
    inner = re.compile(
        r"(engine|clustering\w*(\(\))?)\.(window|pipeline|algorithm|table|slots|row_of|listed|home_ids)\b"
        r"|import .*\bWindow\b|labels\.board"
    )
    for path in PACKAGE.rglob("*.py"):
        part = layer_of(path)
        if DEPTH[part] > DEPTH["core.engine"] and part != "runtime.scale":  # It has an engine of its own.
            assert not inner.search(path.read_text(encoding="utf-8")), path


def test_the_sources_have_no_import_circle():
    paths = (PACKAGE / "sources").rglob("*.py")
    modules = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in paths}
    graph = {
        name: modules.keys() & {".".join(parts[:end]) for parts in imports(path) for end in (-1, None)}
        for name, path in modules.items()
    }
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("streamclust.sources.pages.fetcher") < order.index("streamclust.sources.live.base")
