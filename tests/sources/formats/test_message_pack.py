import msgpack
import pytest

from streamclust.errors import InputError


def test_values_become_plain_data_and_a_cut_off_record_is_rejected(read, write):
    record = msgpack.packb({"text": b"raw bytes", "time": msgpack.Timestamp(10**9), 7: "key"})
    result = read(write("a.msgpack", record + record[:-1]))
    assert (result.texts, result.times, result.snippets[0].fields["7"]) == (["raw bytes"], [1e9], "key")
    assert result.rejected[0].place.endswith("record 2")


@pytest.mark.parametrize("data", [b"\xc1", b"\x91" * 100_000, b"\xdd\xff\xff\xff\xff"])
def test_damage_is_named(read, write, data):
    with pytest.raises(InputError, match="not valid MessagePack"):
        read(write("a.msgpack", data))
