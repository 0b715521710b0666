"""--html: a run's result as a page to send to someone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamclust.cli.options import Options
from streamclust.cli.output import warn
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.runtime.consumer import Consumer


def _writable(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """Refuse now what would fail only after a long run."""
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html {path} does not name a page to write. Use a name such as clusters.html.")
    if path and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"--html {path}: {path.parent} is not a folder that you can write to. Use another.")
    return path


html_option = click.option(
    "--html",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_writable,
    help="Also save the dashboard with the result, as one page that needs no server.",
)


@contextmanager
def saving_page(consumer: "Consumer", options: Options) -> Iterator[None]:
    """Write the page after the run within, if one is asked for."""
    path: Path | None = options.get("html")
    if not path:
        yield
        return
    from streamclust.server.export import export_page

    inputs = [Path(name) for name in options["files"]]
    if any(path.resolve() == each.resolve() for each in inputs):
        raise InputError(f"{path} is both read and written by --html. Save the page under another name.")
    yield
    try:
        path.write_bytes(export_page(consumer, [each.name for each in inputs]))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give --html another path.") from error
    warn(f"Saved {path}. Open it in a browser.")
