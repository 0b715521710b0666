"""The routes of Carrot2's Document Clustering Server."""

import time
from functools import partial
from typing import Any

import orjson
from aiohttp import web

from streamclust.clusterer import Clusterer
from streamclust.core.batch import ALL_ALGORITHMS, METHODS
from streamclust.core.text.languages import LANGUAGES
from streamclust.errors import InputError
from streamclust.server.queries import Queries

_OURS = {"Lingo": "lingo", "STC": "stc", "Bisecting K-Means": "bisecting-kmeans"}
_ALGORITHMS = _OURS | {name: name for name in ALL_ALGORITHMS if name not in _OURS.values()}
_LANGUAGES = {language.name.capitalize(): language.code for language in LANGUAGES} | {
    "Brazilian": "pt",
    "Chinese-Simplified": "zh",
    "Chinese-Traditional": "zh",
}
_TEMPLATES = {
    name: {"language": "English", "algorithm": algorithm}
    for name, algorithm in zip(
        ("frontend-default", "lingo", "stc", "bkmeans"), ("Lingo", *_OURS), strict=True
    )
}


def _choice(request: dict[str, Any], key: str, known: dict[str, str]) -> str:
    name = request.get(key)
    if not isinstance(name, str) or name not in known:
        cause = f"The request names no {key}" if name is None else f"There is no {key} {str(name)[:40]!r}"
        raise InputError(f"{cause}. Use one of {', '.join(known)}.")
    return known[name]


def _snippet(position: int, document: object) -> dict[str, str]:
    """All fields are clustered."""
    fields: dict[str, list[str]] = {"title": [], "text": []}
    for name, value in document.items() if isinstance(document, dict) else [("", 0)]:
        values: list[Any] = [
            each for each in (value if isinstance(value, list) else [value]) if each is not None
        ]
        if not all(isinstance(each, str) for each in values):
            raise InputError(
                f"Document {position} is not an object of strings or lists of strings. Make it one."
            )
        fields["title" if name == "title" else "text"] += values
    return {"id": str(position), **{name: "\n".join(values) for name, values in fields.items()}}


def cluster_request(body: bytes, template: dict[str, str]) -> tuple[list[dict[str, Any]], float]:
    """The reply's clusters, and the seconds that clustering took."""
    try:
        given = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise InputError(f"The request is not valid JSON ({error}). Repair it there.") from None
    if not isinstance(given, dict):
        raise InputError("The request is not a JSON object. Send one with language, algorithm and documents.")
    request = template | {key: value for key, value in given.items() if value is not None}
    algorithm, language = _choice(request, "algorithm", _ALGORITHMS), _choice(request, "language", _LANGUAGES)
    documents, parameters = request.get("documents", []), request.get("parameters", {})
    if not isinstance(documents, list) or not isinstance(parameters, dict):
        raise InputError("documents must be a list, and parameters an object. Correct the request.")
    query = parameters.get("queryHint") or ""
    counts = (parameters.get(name) for name in ("desiredClusterCount", "maxClusters", "clusterCount"))
    limit = next((count for count in counts if count is not None), None)
    if not isinstance(query, str) or not (limit is None or (type(limit) is int and limit > 0)):
        raise InputError(
            "queryHint must be a string, and a count of clusters 1 or more. Correct the parameters."
        )
    snippets = [_snippet(*each) for each in enumerate(documents)]
    count = limit if algorithm in METHODS else None
    clusterer = Clusterer(algorithm, query=query, language=language, clusters=count)
    start = time.perf_counter()
    clusterer.add_many(snippets)
    clusters = [
        {"labels": [c.label], "documents": list(map(int, c.members)), "clusters": [], "score": c.score}
        for c in clusterer.clusters(limit)
    ]
    return clusters, time.perf_counter() - start


def _flag(request: web.Request, name: str) -> bool:
    return request.query.get(name, "no").lower() in ("", "true", "yes", "on", "enabled")


def _json(value: object, indent: bool) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else 0)


def _reply(body: bytes) -> web.Response:
    return web.Response(body=body, headers={"Content-Type": "application/json; charset=UTF-8"})


def _answer(body: bytes, template: dict[str, str], indent: bool, asked: float | None) -> bytes:
    """Runs in the pool. `asked` is when the request came, if it wants `serviceInfo`."""
    clusters, seconds = cluster_request(body, template)
    answer: dict[str, Any] = {"clusters": clusters}
    if asked is not None:
        answer["serviceInfo"] = {
            "clusteringTimeMillis": round(1000 * seconds),
            "requestHandlingTimeMillis": round(1000 * (time.monotonic() - asked)),
        }
    return _json(answer, indent)


class Carrot2:
    def __init__(self, queries: Queries) -> None:
        self._queries = queries

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/service/cluster", self.post_cluster), web.get("/service/list", self.get_list)]

    async def get_list(self, request: web.Request) -> web.Response:
        algorithms = {name: sorted(_LANGUAGES) for name in _ALGORITHMS}
        return _reply(_json({"algorithms": algorithms, "templates": _TEMPLATES}, _flag(request, "indent")))

    async def post_cluster(self, request: web.Request) -> web.Response:
        template = request.query.get("template")
        if template and template not in _TEMPLATES:
            raise InputError(f"There is no template {template[:40]!r}. Use one of {', '.join(_TEMPLATES)}.")
        job = partial(
            _answer,
            template=_TEMPLATES.get(template or "", {}),
            indent=_flag(request, "indent"),
            asked=time.monotonic() if _flag(request, "serviceInfo") else None,
        )
        body, _ = await self._queries.run(request, job)
        return _reply(body)
