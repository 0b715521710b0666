from datetime import timedelta

import pytest

from streamclust.cli.cluster import cluster
from streamclust.cli.options import settings_from
from streamclust.core.config import Settings
from streamclust.errors import InputError


@pytest.fixture
def settings(tmp_path):
    def settings(arguments="", toml="", query=None, window=None):
        path = tmp_path / "mine.toml"
        path.write_text(toml, encoding="utf-8-sig")
        options = cluster.make_context("cluster", ["-", "--settings", str(path), *arguments.split()]).params
        return settings_from(options, query=query, window=window)

    return settings


def test_a_commands_defaults_yield_to_the_file_and_the_options(settings):
    assert settings(query="declared", window=9) == Settings(query="declared", window=9)
    assert settings("--window all", 'query = "mine"', query="declared", window=9) == Settings(query="mine")


def test_options_override_values_and_add_to_lists(settings):
    toml = """
        algorithm = "birch"
        window = 500
        language = "de"
        stop-words = ["dpa"]
        banned_labels = ["breaking news"]
        phrase_words = 3
        [synonyms]
        car = "auto"
        van = "auto"
    """
    assert settings("--window 6h --stop-word afp --ban-label live --synonym van=truck", toml) == Settings(
        algorithms=("birch",),
        window=timedelta(hours=6),
        language="de",
        stop_words=("dpa", "afp"),
        banned_labels=("breaking news", "live"),
        synonyms={"car": "auto", "van": "truck"},
        phrase_words=3,
    )


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("stopwords = []", "stop_words"),
        ("stop_words = [1]", "stop_words = "),
        ("synonyms = ['a']", "automobile"),
        ("phrase_words = true", "phrase_words = 4"),
        ("\nquery = jaguar", "line 2"),
    ],
)
def test_a_mistake_in_the_file_is_named(settings, toml, named):
    with pytest.raises(InputError, match=rf"mine\.toml.*{named}"):
        settings(toml=toml)
