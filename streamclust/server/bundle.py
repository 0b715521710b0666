"""Fold the dashboard's files and a report into one page."""

import re
from base64 import b64encode
from hashlib import sha256
from html import escape
from pathlib import Path
from typing import Any

import orjson

_STATIC = Path(__file__).parent / "static"
_STYLESHEET = re.compile(r'<link rel="stylesheet" href="[^"]*/([\w.]+)">\n')
_SCRIPT = re.compile(r'<script type="module" src="[^"]*/([\w.]+)"></script>')
_ICON = re.compile(r'"[^"]*/icon\.svg"')
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w.]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def single_page(report: dict[str, Any], title: str) -> bytes:
    """Its content security policy allows its own script and styles, and no request at all."""
    page = _read("index.html")
    style = "".join(map(_read, _STYLESHEET.findall(page)))
    page = _ICON.sub(f'"data:image/svg+xml;base64,{_base64(_read("icon.svg").encode())}"', page)
    before, entry, after = _SCRIPT.split(_STYLESHEET.sub("", page))
    script = "const modules = {};\n" + "".join(_linked(entry, {}).values())
    policy = f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}"
    head = f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<style>{style}</style>\n'
    before = before.replace("<title>", f"{head}<title>{escape(title)} · ")
    # Only a "<" can end a script element, or change how it is parsed.
    data = orjson.dumps(report).decode().replace("<", r"\u003c")
    scripts = f'<script type="application/json" id="snapshot">{data}</script>\n<script type="module">{script}</script>'
    return (before + scripts + after).encode()


def _linked(name: str, done: dict[str, str]) -> dict[str, str]:
    """Add a module to `done` after those that it imports, as a function that returns its exports."""
    if name not in done:
        source = _read(name)
        for _, imported in _IMPORT.findall(source):
            _linked(imported, done)
        exports = ", ".join(exported for _, exported in _EXPORT.findall(source))
        body = _EXPORT.sub(r"\1", _IMPORT.sub(r'const \1 = modules["\2"];', source))
        done[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'
    return done


def _read(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


def _base64(data: bytes) -> str:
    return b64encode(data).decode()


def _digest(text: str) -> str:
    return f"'sha256-{_base64(sha256(text.encode()).digest())}'"
