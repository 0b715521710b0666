"""--html: a run's result as a page to send to someone."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamclust.cli.options import Options
from streamclust.cli.saving import require_writable, save
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.runtime.consumer import Consumer


def _writable(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """Refuse now what would fail only after a long run."""
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html {path} does not name a page to write. Use a name such as clusters.html.")
    if path:
        require_writable(path, "--html")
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

    yield
    names = [Path(name).name for name in options["files"]]
    save(path, [export_page(consumer, names)], "Open it in a browser.")
