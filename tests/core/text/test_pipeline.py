import pytest

from streamclust import Clusterer
from streamclust.core.text.corpus import KIND, spelling, words_of
from streamclust.core.text.scanner import WEAK


def read(*snippets, **settings):
    """For each snippet, its words that carry weight: (spelling, term)."""
    clusterer = Clusterer(**settings)
    clusterer.add_many(snippets)
    corpus = clusterer.engine.pipeline.corpus
    return [
        [
            (spelling(corpus, slot, start, size), term)
            for term, start, size, flags, _ in words_of(corpus, slot).tolist()
            if flags & KIND >= WEAK
        ]
        for slot in clusterer.engine.window.slots.values()
    ]


def words(*snippets, **settings):
    return [" ".join(word for word, _ in snippet) for snippet in read(*snippets, **settings)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<p class='x'>Fish &amp;amp; <b>chi</b>ps</p><script>var a</script><!-- note -->", "Fish chips"),
        ("&lt;em&gt;escaped&lt;/em&gt; tags&hellip;", "escaped tags"),
        ("List<String> if x<b and y>z", "List String"),
        ("RT @some_one: storm😭😭warning https://example.org/a?b=c #flood", "storm warning flood"),
        ("mail jo@example.org or www.example.org/help, fast", "mail fast"),
        ("Refund?now;later:wire/today=cash,card.Plan B", "Refund later wire today cash card Plan B"),
        ("C++ beats C# and F#, 3+4", "C++ beats C# F# 3 4"),
        ("AT&T in the U.S. sells 3.5 million", "AT&T U.S sells 3.5 million"),
        ("Don't blame the baker’s oven", "blame baker oven"),
        ("Tell us why IT matters in the US", "Tell IT matters US"),
        ("ｆｕｌｌ width, cafe\u0301", "full width café"),
        ("电动汽车的充电", "电动汽车 充电"),
        ("颱風過後，我的學校停課", "颱風 過後 學校 停課"),
        ("荷物が届かないのですが", "荷物 届かない"),
        ("배송이 늦고 iPhone을 교체하고 싶습니다 ㅠㅠ", "배송 늦고 iPhone 교체"),
        ("고양이 와이파이 전문가", "고양이 와이파이 전문가"),
        ("น้ำท่วมไม่ได้ครับ", "น้ำ ท่วม"),
        ("桜のﾊﾞｯﾃﾘｰ交換です", "桜 バッテリー 交換"),
        ("L’école et l'hôpital de la ville", "école hôpital ville"),
        ("x" * 500 + " tail", "tail"),
    ],
)
def test_words(text, expected):
    assert words(text) == [expected]


LANGUAGE_PAIRS = {
    "en": ("The batteries are draining", "A battery that drained"),
    "de": ("Die Brücken und die Sperrungen", "Eine Brücke mit der Sperrung"),
    "fr": ("Les récoltes sont dans les écoles", "Une récolte pour l'école"),
    "es": ("Los trenes y las campañas", "El tren con una campaña"),
    "pt": ("As escolas não são dos prefeitos", "Uma escola com o prefeito"),
    "it": ("Gli ospedali e i treni della regione", "Un ospedale che ha il treno nelle regioni"),
    "nl": ("De bruggen zijn voor het verkeer", "Een brug is niet van het verkeer"),
    "ru": ("Открытие на станциях", "После открытия станции"),
    "tr": ("Okullar ve kitaplar için", "Bu okul bir kitap gibi"),
    "ar": ("المدارس في المدينة", "مَدارس من مدينة"),
}


def test_each_language_of_a_mixed_stream_gets_its_stems_and_stop_words():
    found = read(*(text for pair in zip(*LANGUAGE_PAIRS.values(), strict=True) for text in pair))
    for code, first, second in zip(LANGUAGE_PAIRS, found, found[len(LANGUAGE_PAIRS) :], strict=False):
        assert [term for _, term in first] == [term for _, term in second] != [], (code, first, second)


def test_a_headline_without_stop_words_gets_the_streams_language():
    *_, first, second = read(*LANGUAGE_PAIRS["de"], "Sperrungen", "Sperrung")
    assert first[0][1] == second[0][1]
    first, second = read("Sperrungen", "Sperrung", language="German")
    assert first[0][1] == second[0][1]


def test_foreign_names_do_not_change_an_english_streams_language():
    assert words(*LANGUAGE_PAIRS["en"] * 5, "Die Hard sequel", "Los Angeles war memorial")[-2:] == [
        "Die Hard sequel",
        "Los Angeles war memorial",
    ]


def test_query_stop_words_and_synonyms():
    settings = {"query": "Jaguars", "stop_words": ["sale"], "synonyms": {"auto": "car", "NYC": "New York"}}
    first, second = read("Jaguar autos: sales in nyc", "cars in New York", **settings)
    assert [term for _, term in first] == [term for _, term in second]


def test_publishers_greetings_and_footers_are_learned():
    subjects = ["Printer jams on envelopes", "Invoice shows wrong tax", "Password link expired"]
    layouts = [
        lambda s: {"title": f"{s} - Harbour Gazette", "text": ""},
        lambda s: f"Harbour Gazette | {s}",
        lambda s: f"Morning support crew,\n{s}. Sent from my phone",
        lambda s: {
            "title": s,
            "text": f"Morning crew,\n{s}\nKind wishes\nConfidential: meant for the recipient.",
        },
    ]
    for layout in layouts:
        assert set(words(*map(layout, subjects))[-1].split()) == {"Password", "link", "expired"}


def test_text_that_repeats_within_one_story_is_kept():
    body = "Rescuers refloated the humpback at dawn. The tide helped."
    titles = ["Stranded whale saved", "Whale saved from beach", "Crowd cheers as stranded whale is saved"] * 2
    assert all("humpback" in found for found in words(*({"title": title, "text": body} for title in titles)))
