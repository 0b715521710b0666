"""--events, --alerts and --webhook"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from streamclust.cli.options import Options, together
from streamclust.cli.output import end_torn_line, warn, write_json
from streamclust.core.batch import require_incremental
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.cli.run import Run
    from streamclust.runtime.consumer import Consumer
    from streamclust.server.announcer import Announcer

alert_rule_options = together(
    click.option("--alert-size", metavar="N", type=int, help="The fewest snippets for an alert. Default: 5."),
    click.option(
        "--alert-sensitivity", metavar="X", type=float, help="2 for more and earlier alerts, 0.5 for fewer."
    ),
    click.option(
        "--alert-watch", metavar="WORD", multiple=True, help="Alert sooner on snippets with this word."
    ),
    click.option(
        "--alert-ignore", metavar="WORD", multiple=True, help="Never alert on snippets with this word."
    ),
)
event_options = together(
    click.option("--events", is_flag=True, help="Print the clusters' changes as JSON Lines."),
    click.option("--alerts", is_flag=True, help="Print an alert for each new or rising topic, as it bursts."),
    click.option(
        "--webhook",
        metavar="URL",
        envvar="STREAMCLUST_WEBHOOK",
        help="Post alerts to Slack, Discord, Teams or any URL.",
    ),
    click.option(
        "--webhook-format",
        type=click.Choice(["json", "slack", "discord", "teams"], case_sensitive=False),
        help="What the receiver takes. Default: told by its host.",
    ),
    alert_rule_options,
)


def set_alert_rules(consumer: "Consumer", options: Options) -> None:
    """As with other settings, an option replaces a saved number and adds to a saved list."""
    saved = consumer.engine.alerts.rules
    given = {"least_size": options.get("alert_size"), "sensitivity": options.get("alert_sensitivity")}
    for name in ("watch", "ignore"):
        kept = () if f"alert_{name}" in (options.get("reset") or ()) else getattr(saved, name)
        given[name] = tuple(dict.fromkeys((*kept, *options.get(f"alert_{name}", ()))))
    rules = replace(saved, **{name: value for name, value in given.items() if value is not None})
    consumer.engine.alerts.rules = rules
    if consumer.state and rules != saved:
        consumer.state.commit([], [[]], {})


def announce(run: "Run", options: Options, interval: float = 0.0) -> "Announcer":
    """Start what the options ask for along with the run."""
    from streamclust.server.announcer import Announcer

    consumer, output_format = run.consumer, options["output_format"]
    if options.get("events"):
        require_incremental(consumer.engine.settings.algorithms, "give events")
    if options.get("alerts") or options.get("webhook"):
        require_incremental(consumer.engine.settings.algorithms, "raise alerts")
    for name in ("events", "alerts"):
        if options.get(name) and output_format in ("json", "csv"):
            raise InputError(f"--{name} prints a line at a time. Use it with --format jsonl.")
    announcer = Announcer(consumer, interval)
    if options.get("alerts") or options.get("webhook"):
        run.services.append(_saying_where_alerts_stand(consumer))
    if options.get("events"):
        announcer.listen(lambda events: write_json(*(event.as_dict() for event in events)))
    if options.get("alerts"):
        run.services.append(_printing_alerts(consumer, output_format == "jsonl" or options["events"]))
    if options.get("webhook"):
        from streamclust.server.webhook import Webhook, webhook_url

        webhook = Webhook(webhook_url(options["webhook"]), consumer, options.get("webhook_format"))
        run.services.append(webhook.running())
    set_alert_rules(consumer, options)
    run.services.append(announcer.running())
    return announcer


@asynccontextmanager
async def _saying_where_alerts_stand(consumer: "Consumer") -> AsyncIterator[None]:
    """Most of the time there is no alert, and silence alone does not show that the run works."""
    from streamclust.core.tuning import ALERT_WARM_UP

    engine = consumer.engine
    assert engine.judge
    before, last_id = engine.judge.arrivals, engine.alerts.last_id
    warming = f" The first {ALERT_WARM_UP} snippets show what is usual, and raise none."
    warn(
        "Watching for alerts"
        + (f", after {before:,} snippets in earlier runs." if before else ".")
        + (warming if before < ALERT_WARM_UP else "")
    )
    yield
    warn(f"New snippets: {engine.judge.arrivals - before:,}. Alerts: {engine.alerts.last_id - last_id:,}.")


@asynccontextmanager
async def _printing_alerts(consumer: "Consumer", as_json: bool) -> AsyncIterator[None]:
    """Those that the last run saved but did not print come first."""
    from streamclust.cli.alert_lines import print_alert
    from streamclust.runtime.delivery import Delivery

    delivery = Delivery(consumer, "output")

    def print_waiting(_: object = None) -> None:
        for alert in delivery.waiting():
            if as_json:
                write_json({"type": "alert"} | alert.as_dict())
            else:
                print_alert(alert)
            delivery.done(alert)

    if consumer.state:
        end_torn_line()
    print_waiting()
    consumer.subscribers.append(print_waiting)
    yield
