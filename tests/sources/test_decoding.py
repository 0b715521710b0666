import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.core.config import MAX_SNIPPET_BYTES
from streamclust.errors import InputError
from streamclust.sources.decoding import decode, read_lines

LINES = ["plain start", "La grève à l’école coûte 5 €", "Straße gesperrt"]


@settings(deadline=None, max_examples=40)
@given(
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 90),
)
def test_lines_do_not_depend_on_where_chunks_end(encoding, end, size):
    data = end.join(LINES).encode(encoding)
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    found = [pair for first, lines in read_lines(chunks, "a") for pair in enumerate(lines, first)]
    assert found == list(enumerate(LINES, 1))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_wide_encodings(read, write, encoding):
    lines = ["👍 日本語のテキスト", *LINES] * 900
    assert read(write("a.txt", ("\ufeff" + "\r\n".join(lines)).encode(encoding))).texts == lines


def test_the_first_accent_may_come_late(read, write):
    lines = ["plain words"] * 9000 + LINES
    assert read(write("a.txt", "\n".join(lines).encode("cp1252"))).texts == lines


@pytest.mark.parametrize(
    "line", ["Acme Widget™: Open Source Messaging", "£5", "→ ✓ ★", "é" * 600_000 + " x"], ids=len
)
def test_valid_utf_8_is_never_taken_for_another_encoding(line):
    data = line.encode()
    assert "".join(decode([data[at : at + 65_535] for at in range(0, len(data), 65_535)], "a")) == line


def test_a_damaged_byte_costs_one_character(read, write):
    data = "café\n".encode() + b"cut \xc3\n" + "Straße\n".encode()
    assert read(write("a.txt", data)).texts == ["café", "cut \ufffd", "Straße"]


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1250", ["Zła data", "Paczka dotarła uszkodzona", "Proszę o zwrot pieniędzy", "Późna wysyłka"]),
        ("cp1250", ["Balík přišel poškozený", "Žádám o vrácení peněz"]),
        ("cp1251", ["Новая станция метро примет пассажиров в мае"]),
        ("cp1253", ["Το δέμα έφτασε αργά"]),
        (
            "cp1254",
            ["Kargo geç geldi", "Şifremi değiştiremiyorum", "Ürün kırık çıktı, parasını geri alamadım"],
        ),
        ("cp932", ["荷物がまだ届きません", "①返金をお願いします"]),
        ("gbk", ["包裹还没有送到", "我想申请退款"]),
        ("cp1252", ["£5 for parking", "It’s £20 now"]),
        ("cp1252", ["A naïve question"]),
        ("cp1252", ["A naïve question", "£5 for 3 m²", "It was 30°C"]),
        ("cp1252", ["£5 for a coffee in the café", "It was 30°C inside", "A naïve question – “why?”"]),
        ("cp1252", ["Größe falsch", "Rückgabe läuft"]),
        ("cp1252", ["¿Dónde está mi pedido?", "Llegará mañana"]),
        ("cp1252", ["A encomenda não chegou", "Péssima comunicação"]),
        ("cp1252", ["Blåbær og øl", "Pakken kom for sent"]),
    ],
)
def test_a_code_page_is_guessed_and_named(read, write, encoding, texts):
    result = read(write("a.csv", "\r\n".join(["text", *texts]).encode(encoding)))
    assert result.texts == texts
    assert result.notes.count("--encoding") == 1


def test_utf_8_is_no_guess(read, write):
    assert "encoding" not in read(write("a.txt", "Późna wysyłka")).notes


@pytest.mark.parametrize("encoding", ["cp852", "mac-latin2", "utf-16-le"])
def test_a_given_encoding_is_used(read, write, encoding):
    result = read(write("a.csv", "id;text\n1;Późna wysyłka".encode(encoding)), encoding=encoding)
    assert (result.texts, "guessed" in result.notes) == (["Późna wysyłka"], False)


@pytest.mark.parametrize("encoding", ["polish", "base64", "utf-16"])
def test_an_encoding_that_cannot_serve_is_named(read, write, encoding):
    with pytest.raises(InputError, match=encoding):
        read(write("a.txt", "plain words\n"), encoding=encoding)


@pytest.mark.parametrize(
    ("name", "start", "line"),
    [("a.txt", "", "%s"), ("a.jsonl", "", '{"text": "%s"}'), ("a.csv", "text,n\n", '"%s",1')],
)
def test_an_oversized_line_costs_only_itself(read, write, name, start, line):
    texts = ["one", "é" * (MAX_SNIPPET_BYTES // 2 + 1), "x" * 3 * MAX_SNIPPET_BYTES, "y" * 900_000, "five"]
    result = read(write(name, start + "\n".join(line % text for text in texts)))
    assert (result.ids, result.texts) == (["1", "4", "5"], ["one", *texts[3:]])
    assert all("1 MB" in reason for _, reason in result.rejected)
    assert result.rejected[1].place.endswith(f"line {3 + bool(start)}")


def test_a_line_without_end_is_refused():
    with pytest.raises(InputError, match="does not end"):
        list(read_lines(itertools.repeat(b"x" * 65_536), "a"))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "plain words\nand more"),
        ("a.txt", "Новости\n" * 9),
        ("a.txt", "日本語\n日本語"),
        ("a.csv", "id,text\r\n1,café\r\n"),
        ("a.jsonl", '{"text": "ferry"}\n'),
    ],
)
def test_a_wide_encoding_without_its_mark_is_refused(read, write, encoding, name, text):
    with pytest.raises(InputError, match="without a byte order mark"):
        read(write(name, text.encode(encoding)))


def test_padding_and_a_later_zero_byte_are_no_wide_encoding():
    for text in ("one\n" + "\0" * 99, "\0" * 99 + "one\n", "one\nt\0wo\n"):
        assert "".join(decode([text.encode()], "a")) == text
