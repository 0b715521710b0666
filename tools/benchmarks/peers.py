"""Each incremental algorithm beside River, scikit-learn and BERTopic, on the same texts."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version

from river import cluster, feature_extraction
from sklearn.cluster import MiniBatchKMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

from benchmarks.library import at_once, one_by_one
from benchmarks.measuring import Bench, Table
from streamclust.core.online import ALGORITHMS
from streamclust.derived.evaluation.charts import Bars, svg

_K = 100


def _river(texts: Sequence[str]) -> None:
    words = feature_extraction.BagOfWords()
    model = cluster.TextClust(radius=0.8, auto_merge=False, real_time_fading=False)
    for text in texts:
        model.learn_one(words.transform_one(text))


def _tf_idf(texts: Sequence[str]) -> object:
    return TfidfVectorizer(stop_words="english").fit_transform(texts)


def _k_means(texts: Sequence[str]) -> None:
    with threadpool_limits(1):
        MiniBatchKMeans(min(_K, len(texts) // 10), random_state=0).fit(_tf_idf(texts))


def _beside_bertopic(bench: Bench) -> None:
    """It is not installed with the benchmarks, since it brings PyTorch."""
    try:
        from bertopic import BERTopic
        from sentence_transformers import SentenceTransformer
    except ImportError:
        print("\nTo time BERTopic too, install it: .venv-bench/bin/pip install bertopic")
        return
    texts, model = bench.given or bench.streams[0], SentenceTransformer("all-MiniLM-L6-v2")
    table = Table(
        f"Beside BERTopic {version('bertopic')}, on {len(texts):,} texts", "", ["Seconds", "Times its speed"]
    )
    works = {
        "BERTopic": lambda: BERTopic(embedding_model=model).fit(list(texts)),
        "hybrid, `semantic`": partial(at_once, texts, semantic=True),
        "hybrid": partial(at_once, texts),
    }
    for work in works.values():  # Each compiles or loads what it needs.
        work()
    times = {name: bench.seconds(work) for name, work in works.items()}
    for name, seconds in times.items():
        table.row(name, [seconds, times["BERTopic"] / seconds])


def run(bench: Bench) -> None:
    title = f"Beside River {version('river')} and scikit-learn {version('scikit-learn')}"
    table, usual = Table(title, "µs a snippet", bench.sizes), {}

    def show(name: str, work: Callable[[Sequence[str]], object], sizes: int = 3) -> None:
        costs = bench.costs(work, bench.streams[:sizes])
        table.row(name, costs)
        usual[name] = float(f"{1e6 / costs[1]:.2g}")

    for algorithm in ALGORITHMS:
        show(f"{algorithm}, add_many", partial(at_once, algorithm=algorithm))
        show(f"{algorithm}, add", partial(one_by_one, algorithm=algorithm))
    ours = len(usual)
    show("scikit-learn tf-idf only", _tf_idf)
    show("scikit-learn k-means", _k_means)
    show("River TextClust", _river, sizes=2)
    print(
        f"\nk-means is tf-idf and then MiniBatchKMeans with up to {_K} clusters, unlabelled. "
        "`add_many` reads on a second core; the others use one."
    )
    if bench.chart:
        chart = Bars(
            f"Snippets a second over {bench.size:,}: streamclust (blue) and peers", usual, list(usual)[ours:]
        )
        bench.chart.write_text(svg([chart]), encoding="utf-8")
    _beside_bertopic(bench)
