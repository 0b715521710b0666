"""The engine under the method names of River and scikit-learn. It needs neither."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from streamclust.clusterer import Clusterer
from streamclust.core.config import DEFAULT_ALGORITHM, Settings
from streamclust.core.engine.items import Item, as_snippet
from streamclust.derived.naming import Labeller
from streamclust.errors import InputError
from streamclust.oneshot import by_position

NOISE = -1


class TextClusterer:
    """Takes raw texts. A prediction is a cluster id, or -1 for a text that is in no cluster."""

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
        return {name: value for name, value in vars(self).items() if not name.endswith("_")}

    def set_params(self, **settings: Any) -> Self:
        if unknown := settings.keys() - self.get_params().keys():
            raise InputError(f"There is no setting {min(unknown)!r}. Use {', '.join(self.get_params())}.")
        vars(self).update(settings)
        return self

    def _start(self) -> None:
        self.clusterer_ = Clusterer(**self.get_params())
        self._latest_ = range(0)

    def fit(self, X: Iterable[Item], y: object = None) -> Self:
        """Start afresh from these texts."""
        self._start()
        return self.partial_fit(X)

    def partial_fit(self, X: Iterable[Item], y: object = None) -> Self:
        if not hasattr(self, "clusterer_"):
            self._start()
        first = self.clusterer_.engine.counts["read"]
        self._latest_ = range(first, first + len(self.clusterer_.add_many(by_position(X, first))))
        return self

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
        return np.array([self.predict_one(snippet) for snippet in by_position(X)], np.int64)

    def learn_one(self, x: Item) -> None:
        self.partial_fit([x])

    def predict_one(self, x: Item) -> int:
        if not hasattr(self, "clusterer_"):
            return NOISE
        snippet = as_snippet(x)
        return self.clusterer_.predict(snippet.text, snippet.title) or NOISE
