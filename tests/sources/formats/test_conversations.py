"""Mail, subtitles and chats. The samples are model-written."""

import mailbox
from datetime import UTC, datetime
from email.message import EmailMessage
from pathlib import Path

import pytest

from streamclust.errors import InputError
from streamclust.sources.formats import mail

MOMENT = datetime(2025, 3, 14, 21, 10, tzinfo=UTC).timestamp()
BODIES = ["Późna wysyłka\nFrom now on, call me", "The lift is broken", "No seats left"]


def messages():
    made = [EmailMessage() for _ in BODIES]
    for number, message in enumerate(made):
        message["From"], message["Date"] = "a@example.org", "Fri, 14 Mar 2025 22:10:00 +0100"
        message["Subject"], message["Message-ID"] = "Re: Fwd: Zażalenie", f"<{number}@example.org>"
    made[0].set_content(BODIES[0], charset="iso-8859-2", cte="quoted-printable")
    made[1].set_content(BODIES[1], cte="base64")
    made[1].add_alternative("<p>Another wording</p>", subtype="html")
    made[1].add_attachment("An attached log", filename="log.txt")
    made[2].set_content(f"<style>p {{color: red}}</style><p>{BODIES[2]}</p>", subtype="html")
    return made


@pytest.fixture
def mbox(tmp_path):
    box = mailbox.mbox(tmp_path / "Inbox")
    for message in messages():
        box.add(message)
    box.close()
    return str(tmp_path / "Inbox")


def test_a_mailbox_gives_each_messages_subject_and_body(read, mbox):
    result = read(mbox)
    assert [s[:3] for s in result.snippets] == [
        (b, f"{n}@example.org", "Zażalenie") for n, b in enumerate(BODIES)
    ]
    assert result.times == [MOMENT] * 3


@pytest.mark.parametrize("size", [1, 7, 300])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_messages_do_not_depend_on_where_chunks_end(mbox, size, end):
    data = Path(mbox).read_bytes().replace(b"\n", end)
    parts = mail.read(iter([data[at : at + size] for at in range(0, len(data), size)]), "a")
    assert [record["text"] for part in parts for record in part.records] == BODIES


@pytest.mark.parametrize("suffix", [".eml", ""])
def test_single_messages_and_a_folder_of_them(read, write, tmp_path, suffix):
    paths = [write(f"box/{n}{suffix}", bytes(message)) for n, message in enumerate(messages())]
    assert read(*paths).texts == read(str(tmp_path / "box")).texts == BODIES


def test_mail_that_names_no_charset(read, write):
    data = "From: a@example.org\nSubject: Größe\n\nRückgabe läuft".encode()
    assert read(write("a.eml", data)).snippets[0][:3] == ("Rückgabe läuft", "1", "Größe")


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>The lift</i>\nis broken\n\n"
        "2\n00:00:03,000 --> 00:00:04,000\n42 seats",
        "1\r\n00:00:01,000 --> 00:00:02,000\r\nThe lift is broken\r\n"
        "2\r\n00:00:03,000 --> 00:00:04,000\r\n42 seats\r\n",
        "\ufeffWEBVTT\nKind: captions\n\nNOTE a remark\n\nSTYLE\n::cue { color: red }\n\nintro\n"
        "00:01.000 --> 00:02.000 align:start\n<v First Voice>The lift is broken</v>\n\n"
        "00:03.000 --> 00:04.000\nSecond Voice: 42 seats [laughs]\n",
        "WEBVTT\n\n00:01.000 --> 00:02.000\n \nThe<00:01.500><c> lift is broken</c>\n\n"
        "00:02.000 --> 00:02.010\nThe lift is broken\n \n\n00:02.010 --> 00:04.000\nThe lift is broken\n42 seats\n",
        "0:00:01.000,0:00:02.000\nThe lift is broken\n\n0:00:03.000,0:00:04.000\n42 seats\n",
    ],
)
def test_subtitles_give_only_what_is_said(read, write, text):
    assert read(write("captions", text)).texts == ["The lift is broken", "42 seats"]


@pytest.mark.parametrize(
    "start",
    [
        "14/03/2025, 21:10 - ",
        "3/14/25, 9:10\u202fPM - ",
        "14.03.25, 21:10 - ",
        "14-03-2025 21:10 - ",
        "14/3/25, 9:10 p.\xa0m. - ",
        "14/03/2025 à 21:10 - ",
        "14.3.2025 klo 21.10 - ",
        "2025/3/14 下午9:10 - ",
        "2025. 3. 14. 오후 9:10 - ",
        "[14/03/2025, 21:10:00] ",
        "\u200e[3/14/25, 9:10:00\u202fPM] ",
        "[2025-03-14 21:10:00] ",
        "[21:10, 14/03/2025] ",
    ],
)
def test_a_chat_in_any_locale(read, write, start):
    lines = [
        start + ("Group: \u200e" if "[" in start else "") + "Messages are end-to-end encrypted.",
        f"{start}Первый: The lift is broken\n\nSince May: twice",
        f"{start}+44 7700 900000: <Media omitted>",
        f"{start}Second: \u200eimage omitted",
        f"{start}Second: Note: no seats <This message was edited>",
    ]
    result = read(write("chat.txt", "\n".join(lines)))
    assert result.texts == ["", "The lift is broken\n\nSince May: twice", "", "", "Note: no seats"]
    assert result.times == [MOMENT] * 5
    assert result.snippets[1].fields["sender"] == "Первый"


@pytest.mark.parametrize("sender", ["mum", "Town Info"])
def test_a_sender_may_look_like_a_program_or_a_level(read, write, sender):
    assert read(write("a.txt", f"[14/03/2025, 21:10:00] {sender}: Lift broken")).texts == ["Lift broken"]


def test_an_irc_log(read, write):
    assert read(write("a.log", "[21:10] <one> Lift broken\n21:11 <@two> No seats")).texts == [
        "Lift broken",
        "No seats",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "[2025-03-14 21:10:00] ERROR: disk full\n[2025-03-14 21:10:01] INFO: retrying",
        "2025-03-14 21:10:00 - Disk full\n2025-03-14 21:10:01 - Link down",
        "[2025-03-14 21:10:00] db: disk full\n[2025-03-14 21:10:01] Link down\n[2025-03-14 21:10:02] net: up",
        "09:00 - Keynote: the year ahead\n10:00 - Coffee break",
        "From here on 10:30 is the deadline\nSubject to change",
    ],
)
def test_logs_and_notes_stay_lines(read, write, text):
    assert read(write("a.txt", text)).texts == text.split("\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[Script Info]\nTitle: x", "subtitles.*SRT"),
        ("BEGIN:VCALENDAR\r\n", "iCalendar.*CSV"),
        ("A Name, [14.03.2025 21:10]\nHello", "chat.*JSON"),
        ("21:10:00 From A Name to Everyone:\n\tHello", "chat.*CSV"),
    ],
)
def test_other_formats_are_named_with_a_remedy(read, write, text, message):
    with pytest.raises(InputError, match=message):
        read(write("a.txt", text))


def test_title_lines_above_a_chat_are_skipped(read, write):
    said = ["The lift is broken", "Take the stairs", "No seats left"]
    chat = "".join(f"14/03/2024, 09:0{n} - Ada: {text}\n" for n, text in enumerate(said))
    assert read(write("chat.txt", f"Chat with the caretaker\nSaved on Friday\n\n{chat}")).texts == said


def test_a_list_that_quotes_a_message_is_no_chat(read, write):
    lines = ["The lift is broken", "14/03/2024, 09:00 - Ada: Take the stairs", "No seats left"]
    assert read(write("notes.txt", "\n".join(lines))).texts == lines
