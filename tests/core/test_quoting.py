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


@pytest.mark.parametrize(
    ("title", "text", "line"),
    [
        ("Re: Your order", "It has <b>not</b> come", "Re: Your order – It has not come"),
        ("Help", "", "Help"),
        ("Help", "Help me sign in", "Help me sign in"),
        ("App crashes on open", "Since the update", "App crashes on open"),
        ("渡轮起火乘客全部获救", "海岸警卫队表示", "渡轮起火乘客全部获救"),
    ],
)
def test_the_text_follows_a_title_that_says_little(title, text, line):
    assert one_line(Snippet(text, title=title)) == line
