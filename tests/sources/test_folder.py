import gzip

import pytest

from streamclust.errors import InputError

PAGE = """<!doctype html><title>Bees &amp; hives</title><style>p { color: red }</style>
<header>My site</header><nav><nav><a href="/">Home</a></nav></nav>
<h1>Bees &amp; hives</h1><p>They <b>sw</b>arm in
spring.<script>track()</script><p>Keep a spare hive.<footer>All rights reserved</footer>"""


def test_each_document_is_a_record(read, write, tmp_path):
    write("notes/b/page.HTML", PAGE)
    write("notes/a.txt", "Café\r\nopens\r\n".encode("utf-16"))
    write("notes/c.txt.gz", gzip.compress(b"Rain due"))
    write("notes/d.txt", "word " * 300_000)
    write("notes/.git/config", "hidden")
    write("notes/photo.jpg", b"\xff\xd8")
    result = read(str(tmp_path / "notes"))
    assert [snippet[:3] for snippet in result.snippets] == [
        ("Café\nopens", "a.txt", ""),
        ("They swarm in spring.\nKeep a spare hive.", "b/page.HTML", "Bees & hives"),
        ("Rain due", "c.txt.gz", ""),
    ]
    assert "photo.jpg" in result.notes
    assert [place for place, _ in result.rejected] == [str(tmp_path / "notes/d.txt")]


def test_a_folder_without_documents_is_refused(read, write, tmp_path):
    with pytest.raises(InputError, match="empty"):
        read(str(tmp_path))
    write("a.csv", "text\nwords")
    with pytest.raises(InputError, match="name the files themselves"):
        read(str(tmp_path))
