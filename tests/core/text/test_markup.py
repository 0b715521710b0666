import pytest

from streamclust.core.text.markup import plain


@pytest.mark.parametrize(
    "text",
    [
        "\x1b[1;31mLift\x1b[0m bro\x1b[38;5;9mken\x1b[K\x1b(B",
        "\x1b]8;;https://example.org\x1b\\Lift\x1b]8;;\x07 broken",
        ":wave::skin-tone-3: Lift :+1: broken :white_check_mark::100:",
        "<!here> <@U07QX0> <#C024BE7LR|general> Lift broken",
    ],
)
def test_colour_codes_emoji_names_and_mentions_are_no_words(text):
    assert plain(text).split() == ["Lift", "broken"]


@pytest.mark.parametrize(
    "text",
    [
        "At 12:30:45",
        "std::map::at",
        "arn:aws:s3:::logs",
        "fe80::ab:cd:",
        "Note: see: this",
        "host:port: down",
    ],
)
def test_other_colons_stay(text):
    assert plain(text) == text
