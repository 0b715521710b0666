"""Sources that are followed as they change. A new one is a module and a line in KINDS.

Importing this package loads no network library.
"""

import re
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from streamclust.errors import InputError, StreamclustError

if TYPE_CHECKING:
    from streamclust.sources.live.base import LiveSource, Options


class Kind(NamedTuple):
    target: str
    """The module in this package, and its class."""
    example: str
    summary: str


KINDS = {
    "hn": Kind("hacker_news:HackerNews", "hn:rust", "Hacker News search"),
    "searxng": Kind("searxng:Searxng", "searxng+http://localhost:8080 -q solar", "SearXNG web search"),
    "opensearch": Kind("opensearch:OpenSearch", "opensearch+http://localhost:9200/news", "OpenSearch index"),
    "elasticsearch": Kind(
        "opensearch:OpenSearch", "'elasticsearch+http://localhost:9200/news#key=id'", "Elasticsearch index"
    ),
    "solr": Kind("solr:Solr", "solr+http://localhost:8983/solr/news", "Solr core"),
    "meilisearch": Kind(
        "meilisearch:Meilisearch", "meilisearch+http://localhost:7700/news", "Meilisearch index"
    ),
    "json": Kind("json_api:JsonApi", "'json+https://example.org/api#items=data.posts'", "Any JSON endpoint"),
    "feed": Kind("feed:Feed", "https://example.org/feed.xml", "RSS, Atom or JSON feed"),
    "opml": Kind("feed:FeedList", "subscriptions.opml", "Every feed in an OPML list"),
    "crawl": Kind("crawl:Crawl", "'crawl:https://example.org/#depth=2'", "The pages of one site"),
    "sse": Kind("sse:EventStream", "sse+https://example.org/events", "Server-Sent Events"),
    "wikimedia": Kind("wikimedia:Wikimedia", "wikimedia:enwiki", "Edits to Wikimedia's wikis"),
    "mastodon": Kind("mastodon:Mastodon", "'mastodon:example.social#token=MY_TOKEN'", "Mastodon timeline"),
    "websocket": Kind("websocket:WebSocket", "wss://example.org/socket", "WebSocket"),
    "bluesky": Kind("bluesky:Bluesky", "bluesky:solar", "Bluesky posts, through Jetstream"),
    "redis": Kind("redis_stream:RedisStream", "redis://localhost:6379/posts", "Redis or Valkey stream"),
    "file": Kind("growing_file:GrowingFile", "posts.jsonl", "Growing file of lines, JSON Lines or CSV"),
}
_KIND_OF_SCHEME = {
    **dict.fromkeys(("http", "https", "rss", "atom"), "feed"),
    **dict.fromkeys(("ws", "wss"), "websocket"),
    **dict.fromkeys(("rediss", "valkey", "valkeys"), "redis"),
}
_PREFIX = re.compile(r"([a-z]{2,})(?:(://)|\+(?=\w+://)|:|(?=#)|$)", re.IGNORECASE)


def open_sources(arguments: Iterable[str], options: "Options") -> list["LiveSource"]:
    """The sources that arguments such as `hn:rust` stand for. Nothing is contacted until they are read."""
    sources: dict[str, LiveSource] = {}
    for argument in arguments:
        kind, rest = _split(argument)
        module, _, attribute = KINDS[kind].target.partition(":")
        for source in getattr(import_module(f"{__name__}.{module}"), attribute).open(kind, rest, options):
            if sources.setdefault(source.name, source).address.url != source.address.url:
                raise InputError(
                    f"{source.name}: two sources differ only in a secret. "
                    "Put each secret in an environment variable, and write ${NAME} in its place."
                )
    return list(sources.values())


def require_survivor(sources: Sequence["LiveSource"]) -> None:
    """A source that fails ends quietly, so that the others go on. Raise if all of them did."""
    if not all(source.health.state == "failed" for source in sources):
        return
    first = sources[0].health
    raise StreamclustError(f"No source is left. {first.name}: {first.detail}")


def _split(argument: str) -> tuple[str, str]:
    """The argument's kind, and what follows it."""
    if prefix := _PREFIX.match(argument):
        word = prefix[1].lower()
        if (kind := _KIND_OF_SCHEME.get(word, word)) in KINDS:
            return kind, argument if prefix[2] and kind != "file" else argument[prefix.end() :]
        if "://" in argument:
            raise InputError(f"There is no source {word!r}. To list the sources, run: streamclust sources")
    return "opml" if argument.lower().endswith(".opml") else "file", argument
