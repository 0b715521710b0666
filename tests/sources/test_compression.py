import bz2
import io
import json
import lzma
import zipfile

import pyarrow
import pytest

from streamclust.core.config import MAX_DOCUMENT_BYTES
from streamclust.errors import InputError
from streamclust.server.uploads import read_file
from streamclust.sources.fields import FieldNames

TABLE = b"Why\nThe lift is broken\nNo seats left\n"
TEXTS = ["The lift is broken", "No seats left"]


def zstd(data):
    return pyarrow.compress(data, "zstd", asbytes=True)


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


PACKERS = {
    "a.csv.zst": zstd,
    "a.csv.bz2": bz2.compress,
    "a.csv.xz": lzma.compress,
    "a.zip": lambda data: zipped({"README.txt": "About", "__MACOSX/._a.csv": "x", "export/a.csv": data}),
}


@pytest.mark.parametrize("name", PACKERS)
def test_a_packed_table_is_read_from_a_file_or_an_upload(read, write, name):
    data = PACKERS[name](TABLE)
    assert (
        read(write(name, data)).texts
        == [s.text for s in read_file(data, name, FieldNames()).snippets]
        == TEXTS
    )


@pytest.mark.parametrize("name", PACKERS)
def test_a_cut_file_is_refused(read, write, name):
    with pytest.raises(InputError, match="Copy it again"):
        read(write(name, PACKERS[name](TABLE)[:-9]))


def test_every_frame_is_read(read, write):
    assert read(write("a.csv.zst", zstd(TABLE[:9]) + zstd(TABLE[9:]))).texts == TEXTS


@pytest.mark.parametrize("name", ["a.csv.zst", "a.zip"])
def test_what_expands_beyond_reason_is_refused(read, write, name):
    with pytest.raises(InputError, match="expands"):
        read(write(name, PACKERS[name](b"a\n" * (MAX_DOCUMENT_BYTES // 2 + 9))))


def test_an_archive_of_unlike_tables_is_refused(read, write):
    with pytest.raises(InputError, match=r"2 files, such as 'a.csv'.*Unzip"):
        read(write("a.zip", zipped({"a.csv": TABLE, "b.csv": b"Who,Where\nAda,Leeds\n"})))


def test_an_archive_of_like_tables_is_read_whole(read, write):
    result = read(write("a.zip", zipped({"may.csv": TABLE, "june.csv": TABLE, "july.csv": b""})))
    assert result.texts == TEXTS * 2


def test_a_slack_export_gives_its_messages_and_their_channels():
    def day(text, **more):
        return json.dumps(
            [{"type": "message", "user": "U1", "text": text, "ts": "1709290000.000200", **more}]
        )

    members = {
        "users.json": json.dumps(
            [{"id": "U1", "real_name": "Ada King", "profile": {"title": "Head of lifts"}}]
        ),
        "channels.json": json.dumps(
            [{"id": "C1", "name": "help", "purpose": {"value": "Ask for help here"}}]
        ),
        "canvases.json": "[]",
        "travel/2024-03-01.json": day(TEXTS[1], reactions=[]),
        "help/2024-03-01.json": day(TEXTS[0]),
    }
    upload = read_file(zipped(members), "slack.zip", FieldNames())
    assert [(s.text, s.fields["archive_file"], int(s.time)) for s in upload.snippets] == [
        (TEXTS[0], "help/2024-03-01.json", 1709290000),
        (TEXTS[1], "travel/2024-03-01.json", 1709290000),
    ]
    assert "Left out, with other fields: 'channels.json', 'users.json'." in upload.notes[0]


def test_the_files_of_an_archive_share_one_limit(read, write):
    half = b"a\n" * (MAX_DOCUMENT_BYTES // 4 + 9)
    with pytest.raises(InputError, match="expands"):
        read(write("a.zip", zipped({"a.csv": half, "b.csv": half})))
    with pytest.raises(InputError, match="compressed twice"):
        read(write("b.zip", zipped({"a.csv": zstd(TABLE), "b.csv": zstd(TABLE)})))
