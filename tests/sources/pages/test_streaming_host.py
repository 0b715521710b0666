from streamclust.sources.live import web
from tests.sources.live.harness import follow


def test_a_public_instance_cannot_name_a_private_streaming_host(net):
    about = f'{{"configuration": {{"urls": {{"streaming": "ws://intranet.test:{net.port}"}}}}}}'
    net.pages["a.test/api/v2/instance"] = {"text": about}
    got = follow(f"mastodon+{net.url('a.test/')}")
    assert net.asked == ["a.test/api/v2/instance"] and web.PRIVATE in got.said
