"""The engine under the method names of River and scikit-learn. It needs neither."""

import sys
from collections.abc import Hashable, Iterable, Mapping
from copy import copy, deepcopy
from datetime import timedelta
from inspect import signature
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from streamclust.clusterer import Clusterer
from streamclust.core.config import DEFAULT_ALGORITHM, Settings
from streamclust.core.engine.items import Item, as_snippet
from streamclust.core.records import Snippet, is_missing
from streamclust.derived.naming import Labeller
from streamclust.errors import InputError
from streamclust.frames import Frame, Rows, is_table
from streamclust.oneshot import by_position
from streamclust.runtime.progress import showing_progress
from streamclust.sources.fields import FieldNames

NOISE = -1


class TextClusterer:
    """Takes raw texts, or a frame of them. A prediction is a cluster id, or -1 for a text that is in no cluster."""

    def __init__(
        self,
        algorithm: str = DEFAULT_ALGORITHM,
        query: str | None = None,
        window: int | str | timedelta | None = None,
        language: str | None = None,
        stop_words: Iterable[str] = (),
        banned_labels: Iterable[str] = (),
        synonyms: Mapping[str, str] | None = None,
        granularity: float = Settings.granularity,
        clusters: int | None = None,
        similarity: str = Settings.similarity,
        stemmer: str = Settings.stemmer,
        side_fields: Iterable[str] = (),
        semantic: bool = False,
        model: str | PathLike[str] | None = None,
        labeller: Labeller | None = None,
    ) -> None:
        self.granularity, self.labeller = granularity, labeller
        self.algorithm, self.query, self.window, self.language = algorithm, query, window, language
        self.stop_words, self.banned_labels, self.synonyms = stop_words, banned_labels, synonyms
        self.clusters, self.similarity = clusters, similarity
        self.stemmer, self.side_fields, self.semantic, self.model = stemmer, side_fields, semantic, model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _DEFAULTS}

    def set_params(self, **settings: Any) -> Self:
        if unknown := settings.keys() - self.get_params().keys():
            raise InputError(f"There is no setting {min(unknown)!r}. Use {', '.join(self.get_params())}.")
        vars(self).update(settings)
        return self

    def _start(self) -> None:
        self.clusterer_ = Clusterer(**self.get_params())
        self.columns_: dict[str, str] = {}
        """Those found in the first frame. Later frames are read by the same."""
        self._latest_ = range(0)

    def fit(self, X: Iterable[Item], y: object = None) -> Self:
        """Start afresh from these texts."""
        self._start()
        return self.partial_fit(X)

    def partial_fit(self, X: Iterable[Item], y: object = None) -> Self:
        if not hasattr(self, "clusterer_"):
            self._start()
        items, self.columns_ = self._read(X)
        with showing_progress(self.clusterer_.engine, items, None):
            first = self.clusterer_.engine.counts["read"]
            added = self.clusterer_.add_many(by_position(items, first), progress=False)
        self._latest_ = range(first, first + len(added))
        return self

    def _read(self, X: Any) -> tuple[Iterable[Item], dict[str, str]]:
        """The items, and the columns to read frames by. Selecting one column gives an array of rows of one text."""
        columns = getattr(self, "columns_", {})
        if isinstance(X, np.ndarray) and X.shape[1:] == (1,):
            return X[:, 0], columns
        if not is_table(X):
            return X, columns
        rows = Rows(Frame(X), FieldNames(**columns))
        snippets = rows.snippets(strict=not columns)
        return snippets, columns or rows.columns()

    def _snippets(self, X: Any) -> list[Snippet]:
        return list(by_position(self._read(X)[0]))

    def fit_predict(self, X: Iterable[Item], y: object = None) -> NDArray[np.int64]:
        return self.fit(X).labels_

    @property
    def labels_(self) -> NDArray[np.int64]:
        """The present cluster of each text of the latest `fit` or `partial_fit`."""
        clusterer, kept = self.clusterer_, self.clusterer_.engine.ids
        return np.array(
            [(str(id) in kept and clusterer.cluster_of(id)) or NOISE for id in self._latest_], np.int64
        )

    def predict(self, X: Iterable[Item]) -> NDArray[np.int64]:
        """Each text's nearest cluster. Nothing is learned."""
        return np.array([self.predict_one(snippet) for snippet in self._snippets(X)], np.int64)

    def score(self, X: Iterable[Item], y: Iterable[Hashable] | None = None) -> float:
        """How well `predict` groups these texts; higher is better. One in no cluster stands alone.

        Given their true topics, it is the adjusted Rand index. Without, it is the modularity of their shared words.
        """
        from streamclust.derived.evaluation import forms, quality

        snippets = self._snippets(X)
        found = [id if id != NOISE else -1 - at for at, id in enumerate(self.predict(snippets).tolist())]
        if not found:
            raise InputError("There are no texts to score. Give some.")
        if y is None:  # The vectors owe nothing to the settings, so that their scores can be compared.
            return quality.modularity(found, forms.vectors(snippets, Settings()))
        topics = [object() if is_missing(topic) else topic for topic in y]
        if len(topics) != len(found):
            raise InputError(f"There are {len(found):,} texts and {len(topics):,} topics. Give one for each.")
        return quality.agreement(topics, found).ari

    def learn_one(self, x: Item) -> None:
        self.partial_fit([x])

    def predict_one(self, x: Item) -> int:
        if not hasattr(self, "clusterer_"):
            return NOISE
        snippet = as_snippet(x)
        return self.clusterer_.predict(snippet.text, snippet.title) or NOISE

    def __repr__(self) -> str:
        given = (f"{n}={v!r}" for n, v in self.get_params().items() if repr(v) != repr(_DEFAULTS[n]))
        return f"{type(self).__name__}({', '.join(given)})"

    def __copy__(self) -> Self:
        """What it learns later is its own."""
        twin = object.__new__(type(self))
        vars(twin).update({name: copy(v) if name == "clusterer_" else v for name, v in vars(self).items()})
        return twin

    # What scikit-learn asks of an estimator. Only it calls these.

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "clusterer_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        texts = InputTags(one_d_array=True, two_d_array=False, string=True, dict=True, allow_nan=True)
        return Tags("clusterer", TargetTags(required=False), input_tags=texts)

    # What River asks of one.

    _supervised = False
    _get_params = get_params

    @property  # type: ignore[misc]
    def __class__(self) -> type[Self]:
        """River's pipelines take only its own estimators. `isinstance` reads this, so it is one whenever River asks."""
        if base := getattr(sys.modules.get("river.base"), "Clusterer", None):
            base.register(TextClusterer)
        return type(self)

    def clone(self, new_params: Mapping[str, Any] | None = None, include_attributes: bool = False) -> Self:
        """One with the same settings but for `new_params`. It has learned nothing, unless `include_attributes`."""
        twin = deepcopy(self) if include_attributes else type(self)(**deepcopy(self.get_params()))
        return twin.set_params(**new_params or {})

    def __ror__(self, before: Any) -> Any:
        """`function | model` is a River pipeline."""
        compose = sys.modules.get("river.compose")
        return compose.Pipeline(before, self) if compose else NotImplemented


_DEFAULTS = {name: each.default for name, each in signature(TextClusterer).parameters.items()}
