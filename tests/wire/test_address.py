import pytest

from robopg.errors import InputError
from robopg.wire.address import parse_address


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("50051", "127.0.0.1:50051"),
        (":50051", "127.0.0.1:50051"),
        ("cell-3.lab:0", "cell-3.lab:0"),
        ("[::1]:65535", "[::1]:65535"),
        ("unix:arm.sock", "unix:arm.sock"),
        ("unix:/run/arm.sock", "unix:/run/arm.sock"),
        ("unix:///run/arm.sock", "unix:/run/arm.sock"),
    ],
)
def test_an_address_is_on_loopback_unless_it_names_a_host(text, meant):
    assert str(parse_address(text)) == meant


@pytest.mark.parametrize(
    "text", ["", "localhost", "localhost:", ":65536", ":-1", "::1:80", "http://localhost:80", "unix:", "a b:1", "80\n"]
)
def test_a_malformed_address_is_one_line(text):
    with pytest.raises(InputError, match=r"\A.* is not an address: .*\Z"):
        parse_address(text)
