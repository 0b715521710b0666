import pytest

from streamclust.core.times import parse_time
from streamclust.errors import InputError

RSS = '<rss version="2.0"><channel><item><description>%s</description>%s</item></channel></rss>'


@pytest.mark.parametrize("entity", ['"ha ha"', 'SYSTEM "secret.txt"'])
@pytest.mark.parametrize("body", [RSS % ("&e;", ""), "<r><document><title>&e;</title></document></r>"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entity_declarations_are_refused(read, write, entity, body, encoding):
    text = f'<?xml version="1.0"?><!-- <a> --><!DOCTYPE r [<!ENTITY e {entity}>]>{body}'
    with pytest.raises(InputError, match="entities"):
        read(write("a.xml", text.encode(encoding)))


def test_an_entry_keeps_its_markup_and_time(read, write):
    text = "<b>Use</b> <!ENTITY with care"
    feed = RSS % (f"<![CDATA[{text}]]>", "<pubDate>Tue, 05 Mar 2024 10:00:00 +0100</pubDate>")
    result = read(write("a.rss", feed))
    assert (result.texts, result.times) == ([text], [parse_time("2024-03-05T09")])


def test_further_fields_of_a_carrot2_document_travel(read, write):
    field = '<field key="lang"><value type="java.lang.String" value="en"/></field>'
    text = f"<searchresult><document><snippet>Wet <b>day</b></snippet>{field}</document></searchresult>"
    assert read(write("a.xml", text)).snippets[0].fields == {"snippet": "Wet day", "lang": "en"}


def test_an_error_page_is_not_a_feed(read, write):
    with pytest.raises(InputError, match="not an RSS or Atom feed"):
        read(write("a.rss", "<html><body>Not found</body></html>"))


def test_elements_that_are_left_out_are_named(read, write):
    bug, wish = "<bug><text>Roof leak</text></bug>", "<wish><text>A lift</text></wish>"
    result = read(write("a.xml", f"<all>{bug}{wish}{bug}</all>"))
    assert len(result.snippets) == 2
    assert "only the <bug> elements, and not 1 <wish>" in result.notes
