"""The options that commands share, and the settings and source that they stand for."""

import time
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamclust.cli.settings_file import read_settings
from streamclust.core.batch import ALL_ALGORITHMS, require_heeded
from streamclust.core.config import (
    DEFAULT_ALGORITHM,
    SIMILARITIES,
    STEMMERS,
    Settings,
    parse_model,
    parse_window,
)
from streamclust.core.online import ALGORITHMS
from streamclust.errors import InputError

if TYPE_CHECKING:
    from streamclust.sources.fields import FieldNames
    from streamclust.sources.files import FileSource

Command = Callable[..., None]
Options = dict[str, Any]

_FIELDS = ("text", "title", "id", "url", "time")
_RESETTABLE = {
    "ban-label": "banned_labels",
    "stop-word": "stop_words",
    "synonym": "synonyms",
    "side-field": "side_fields",
    "query": "query",
    "language": "language",
    "alert-watch": "alert_watch",
    "alert-ignore": "alert_ignore",
}
"""By option: the settings for which it has no value that means "none"."""


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _resettable(_: click.Context, __: click.Parameter, names: Sequence[str]) -> list[str]:
    """Each is spelled as an option or as in a settings file."""
    known = _RESETTABLE | {setting.replace("_", "-"): setting for setting in _RESETTABLE.values()}
    try:
        return [known[name.lower().replace("_", "-").lstrip("-")] for name in names]
    except KeyError as error:
        raise InputError(
            f"--reset does not know {error}. Use {', '.join(_RESETTABLE)}, or give the option another value."
        ) from None


def format_option(help: str) -> Callable[[Command], Command]:
    choices = click.Choice(["table", "json", "jsonl", "csv"], case_sensitive=False)
    return click.option("--format", "-f", "output_format", type=choices, default="table", help=help)


def algorithm_option(help: str) -> Callable[[Command], Command]:
    return click.option("--algorithm", "-a", "algorithms", metavar="NAME", multiple=True, help=help)


setting_options = together(
    click.option(
        "--clusters", metavar="N", type=int, help="How many a batch method makes. Default: it chooses."
    ),
    click.option(
        "--similarity",
        type=click.Choice(SIMILARITIES, case_sensitive=False),
        help="How the linkage methods compare snippets. Default: cosine.",
    ),
    click.option("--query", "-q", help="The search that the snippets answer. Its words do not join them."),
    click.option("--window", metavar="SIZE", help="Keep a count of snippets (5000), a span (6h) or all."),
    click.option("--granularity", type=float, metavar="X", help="2 for finer topics, 0.5 for coarser ones."),
    click.option(
        "--semantic",
        is_flag=True,
        default=None,
        help="Also compare by meaning, with a small model that is downloaded once. Much slower.",
    ),
    click.option(
        "--model",
        metavar="NAME",
        help="As --semantic, with this sentence-transformers model: a Hugging Face name or a folder.",
    ),
    click.option("--language", metavar="NAME", help="A name or code such as de. Default: detected."),
    click.option(
        "--stemmer",
        type=click.Choice(STEMMERS, case_sensitive=False),
        help="ngrams suits misspelt text, compounds and languages without stems. Default: light.",
    ),
    click.option(
        "--side-field",
        "side_fields",
        metavar="NAME",
        multiple=True,
        help="Let a field, or domain or links, count as far as it agrees with the text.",
    ),
    click.option(
        "--stop-word", "stop_words", metavar="WORD", multiple=True, help="Ignore this word. Repeatable."
    ),
    click.option(
        "--ban-label",
        "banned_labels",
        metavar="PHRASE",
        multiple=True,
        help="Never use this label. Repeatable.",
    ),
    click.option(
        "--synonym",
        "synonyms",
        metavar="WORD=WORD",
        multiple=True,
        help="Count the first word as the second.",
    ),
    click.option(
        "--settings",
        "settings_file",
        metavar="FILE.toml",
        type=click.Path(path_type=Path),
        help="Read settings from a file. Options override its values and add to its word lists.",
    ),
)

ids_option = click.option(
    "--ids",
    type=click.Choice(["keep", "replace"], case_sensitive=False),
    help="A file repeats an id with other text: keep both records (the default), or replace the earlier.",
)

clustering_options = together(
    format_option("A table (the default), a JSON report, or your rows with their clusters."),
    algorithm_option(
        f"{', '.join(ALGORITHMS)}, all of those, or a batch method (see `streamclust algorithms`). "
        f"Repeat to run several. Default: {DEFAULT_ALGORITHM}."
    ),
    setting_options,
    ids_option,
    click.option("--fetch-pages", is_flag=True, help="Cluster the pages that the snippets link to."),
    click.option(
        "--allow-private",
        is_flag=True,
        help="Let links in feeds and pages lead to private or local addresses.",
    ),
)

state_options = together(
    click.option(
        "--state",
        metavar="DIR",
        type=click.Path(path_type=Path),
        help="Keep the clusters and settings in this directory, and go on from there in the next run.",
    ),
    click.option(
        "--retention",
        metavar="SPAN",
        help="How long topics' counts and samples outlast the window: 30d, all or none. Default: as saved, or 90d.",
    ),
    click.option(
        "--reset",
        metavar="OPTION",
        multiple=True,
        callback=_resettable,
        help=f"Clear what the state has saved for {', '.join(_RESETTABLE)}. Repeatable.",
    ),
    click.option(
        "--fixed-topics/--no-fixed-topics",
        default=None,
        help="Earlier runs' rows keep their clusters and labels; other topics are listed as new. It is saved.",
    ),
)
storage_options = together(
    state_options,
    click.option(
        "--record",
        metavar="FILE",
        type=click.Path(path_type=Path),
        help="Append all arrivals to a file that can be replayed: MessagePack, or JSON Lines if .jsonl.",
    ),
)
"""`Run` takes their values."""

encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    help="The encoding of text files, such as windows-1250. By default it is guessed.",
)


field_options = together(
    *(
        click.option(f"--{field}-field", metavar="NAME", help=f"The column or dotted path of the {field}.")
        for field in _FIELDS
    ),
    encoding_option,
)
file_options = together(click.argument("files", metavar="FILE...", nargs=-1, required=True), field_options)


def checked_span(options: Options) -> tuple[str | None, str | None, str | None, float | None]:
    """--since, --until, --timezone, and for a state the present time. Call it before any file is clustered."""
    from streamclust.derived.spans import parse_when, parse_zone

    zone, now = parse_zone(options["timezone"]), time.time()
    for name in ("since", "until"):
        if options[name] is not None:
            parse_when(options[name], now, zone, f"--{name}")
    return options["since"], options["until"], options["timezone"], now if options["state"] else None


def first_given(command: click.Command, options: Options, *, but: Container[str]) -> str | None:
    """The flag of the first option that was given, other than those named."""
    given = (each for each in command.params if options.get(each.name or "") not in (None, ()))
    return next((each.opts[0] for each in given if each.name not in but), None)


def field_names(options: Options) -> "FieldNames":
    from streamclust.sources.fields import FieldNames

    return FieldNames(**{field: options[f"{field}_field"] for field in _FIELDS})


def file_source(options: Options, *, in_time_order: bool) -> "FileSource":
    from streamclust.sources.files import FileSource

    source = FileSource(
        options["files"],
        field_names(options),
        in_time_order=in_time_order,
        replace=options.get("ids") == "replace",
        encoding=options.get("encoding"),
    )
    if options.get("state") and source.live and len(source.paths) > 1:
        raise InputError("--state cannot resume a mix of pipes and files. Read them in separate runs.")
    return source


def settings_from(
    options: Options,
    *,
    query: str | None,
    window: int | None,
    recorded: Settings | None = None,
    default: Sequence[str] = (DEFAULT_ALGORITHM,),
    every: Iterable[str] = ALGORITHMS,
) -> Settings:
    """Options come first, then the settings file, a state's or recording's settings, and `query` and `window`.

    `default` are the algorithms to run if none is named, and `every` those that "all" stands for.
    """
    earlier = saved_settings(options) or recorded
    values: Options = asdict(earlier) if earlier else {"query": query or "", "window": window}
    for name in options.get("reset") or ():
        values.pop(name, None)
    if options["settings_file"]:
        values |= read_settings(options["settings_file"])
    values |= {
        name: options[name]
        for name in (
            "query",
            "window",
            "language",
            "granularity",
            "clusters",
            "similarity",
            "stemmer",
            "semantic",
            "model",
        )
        if options.get(name) is not None
    }
    for name in ("stop_words", "banned_labels", "side_fields"):
        values[name] = tuple(dict.fromkeys((*values.get(name, ()), *options[name])))
    values["synonyms"] = values.get("synonyms", {}) | dict(map(_synonym, options["synonyms"]))
    values["algorithms"] = _algorithms(options["algorithms"] or values.get("algorithms") or default, every)
    values["window"] = parse_window(values["window"])
    values["model"] = parse_model(values.get("model"))
    settings = Settings(**values)
    if recorded and recorded.semantic and recorded.model != settings.model:
        raise InputError(
            f"The recording holds the vectors of {recorded.model or 'the default model'}, not of {settings.model}. "
            "Leave the model out, or cluster the original input."
        )
    require_heeded(settings)
    if options.get("fixed_topics") and "stc" in settings.algorithms:
        raise InputError("stc cannot keep its topics fixed. Use hybrid, birch or single-pass.")
    return settings


def saved_settings(options: Options) -> Settings | None:
    """Those of the state that the options name, if it exists."""
    if not options.get("state"):
        if options.get("reset") or options.get("fixed_topics"):
            option = "--reset" if options.get("reset") else "--fixed-topics"
            raise InputError(f"{option} applies to what earlier runs have saved. Add --state DIR.")
        return None
    from streamclust.cli.signals import quitting_on_signal

    with quitting_on_signal():
        from streamclust.runtime.storage import state

        return state.saved_settings(options["state"])


def _synonym(pair: str) -> tuple[str, str]:
    words = [word.strip() for word in pair.split("=")]
    if len(words) != 2 or not all(words):
        raise InputError(f"--synonym {pair!r} is not a pair of words. Write it as --synonym car=automobile.")
    return words[0], words[1]


def _algorithms(names: Sequence[str], every: Iterable[str]) -> tuple[str, ...]:
    chosen: list[str] = []
    for name in map(str.lower, names):
        if name != "all" and name not in ALL_ALGORITHMS:
            raise InputError(f"There is no algorithm {name!r}. Use {', '.join(ALL_ALGORITHMS)} or all.")
        chosen += every if name == "all" else [name]
    return tuple(dict.fromkeys(chosen))
