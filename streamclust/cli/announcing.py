"""--events and --webhook"""

from typing import TYPE_CHECKING

import click

from streamclust.cli.options import Command, Options
from streamclust.cli.output import write_json
from streamclust.core.batch import require_incremental
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.cli.run import Run
    from streamclust.server.announcer import Announcer


def event_options(command: Command) -> Command:
    events = click.option("--events", is_flag=True, help="Print the clusters' changes as JSON Lines.")
    webhook = click.option(
        "--webhook",
        metavar="URL",
        envvar="STREAMCLUST_WEBHOOK",
        help="Post new and rising topics to this URL.",
    )
    return events(webhook(command))


def announce(run: "Run", options: Options, interval: float = 0.0) -> "Announcer":
    """Start what the options ask for along with the run."""
    from streamclust.server.announcer import Announcer

    if options.get("events") or options.get("webhook"):
        require_incremental(run.consumer.engine.settings.algorithms, "give events")
    announcer = Announcer(run.consumer, interval)
    if options.get("events"):
        if options["output_format"] in ("json", "csv"):
            raise InputError("--events prints JSON Lines. Use it with --format jsonl.")
        announcer.listen(lambda events: write_json(*(event.as_dict() for event in events)))
    if options.get("webhook"):
        from streamclust.server.webhook import Webhook, webhook_url

        webhook = Webhook(webhook_url(options["webhook"]), run.consumer.engine)
        announcer.listen(webhook)
        run.services.append(webhook.running())
    run.services.append(announcer.running())
    return announcer
