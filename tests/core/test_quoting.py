import pytest

from streamclust.core.engine.quoting import one_line
from streamclust.core.records import Snippet


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("The <div> and <span> tags overlap", "The <div> and <span> tags overlap"),
        ("<p>Why is &lt;table&gt; so slow?</p>", "Why is <table> so slow?"),
        ("A <b>big</b> cat, <em> really </em>", "A big cat, really"),
        ("One<p>two <br> three <p>four", "One two three four"),
    ],
)
def test_markup_goes_and_tags_that_are_talked_about_stay(text, line):
    assert one_line(Snippet(text)) == line
