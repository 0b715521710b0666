"""Predicates only: nothing here opens a connection."""

import pytest

from streamclust.sources.pages.addresses import as_link, is_public

NOT_PUBLIC = """0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.9.9.9 169.254.169.254 172.16.0.1 192.0.0.192
192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16 :: ::1 fe80::1 fe80::1%eth0 fec0::1
fd00:ec2::254 ff0e::1 ::ffff:10.0.0.1 ::ffff:7f00:1 ::ffff:0:7f00:1 ::127.0.0.1 64:ff9b::a00:1 64:ff9b:1::1
2002:7f00:1:: 2001::1 2130706433 0x7f.1 0177.0.0.1 127.1 localhost"""


def test_only_unicast_addresses_of_the_open_internet_are_public():
    public = ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]
    assert list(filter(is_public, NOT_PUBLIC.split() + public)) == public


@pytest.mark.parametrize(
    "text",
    ["", "file:///etc/hosts", "ftp://a.test/", "mailto:a@b.test", "http://", "http://[", "http://a:x/", "/a"],
)
def test_what_is_no_web_address_is_no_link(text):
    assert as_link(text) is None


def test_a_link_loses_its_login_and_fragment():
    assert str(as_link(" HTTP://me:pw@A.test/b/../c?d=1#e ")) == "http://a.test/c?d=1"
