"""The allow-list, judged on text alone: nothing here opens a connection."""

from posixpath import normpath
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tarry.domain.errors import Invalid
from tarry_alerting.webhooks.targets import Targets

TARGETS = Targets("https://siem.example/hooks, http://soar.example:8080")


@pytest.mark.parametrize(
    "url",
    [
        "https://siem.example/hooks",
        "https://SIEM.example:443/hooks/a%20b/?token=a/../b",
        "http://soar.example:8080",
        "http://soar.example:8080/any/path.json",
    ],
)
def test_a_target_allows_itself_and_what_is_below_it(url):
    assert TARGETS.check(url).host.endswith(".example")


@pytest.mark.parametrize(
    "url",
    [
        "http://siem.example/hooks",
        "https://siem.example:8443/hooks",
        "https://siem.example/",
        "https://siem.example/hooks-admin",
        "https://siem.example.other.example/hooks",
        "https://other.siem.example/hooks",
        "https://siem.example@other.example/hooks",
        "https://other.example\\@siem.example/hooks",
        "https://other.example#@siem.example/hooks",
        "https://other.example?https://siem.example/hooks",
        "https://siem\u3002example/hooks",
        "https://siem.example/hooks/../admin",
        "https://siem.example/hooks/%2E%2e/admin",
        "https://siem.example/hooks/%252e%252e/admin",
        "https://siem.example/hooks/..;/admin",
        "https://siem.example/hooks/a\r\nHost: other.example",
        "https://siem.example/hooks\n",
        "http://soar.example:73616",
        "http://[:::]/",
        "http://999.1.1.1/",
        "ftp://siem.example/hooks",
        "",
    ],
)
def test_anything_else_is_refused(url):
    with pytest.raises(Invalid, match="url: "):
        TARGETS.check(url)


PIECES = [*"/.@\\#?:%; \t", "..", "/..", "%2e", "%2F", "443", "/hooks", "/hooks/", "other.example"]


@settings(max_examples=300)
@given(st.sampled_from(["", "/hooks/"]), st.lists(st.sampled_from(PIECES), max_size=5))
def test_another_parser_agrees_on_where_an_allowed_url_leads(start, pieces):
    text = "https://siem.example" + start + "".join(pieces)
    try:
        TARGETS.check(text)
    except Invalid:
        return
    url = urlsplit(text)
    assert (url.hostname, url.port or 443) == ("siem.example", 443)
    assert f"{normpath(unquote(unquote(url.path)))}/".startswith("/hooks/")


def test_nothing_is_allowed_unless_it_is_listed():
    with pytest.raises(Invalid, match="TARRY_WEBHOOK_TARGETS"):
        Targets("").check("https://siem.example/hooks")


@pytest.mark.parametrize("listed", ["siem.example", "*", "https://siem.example/?a=b"])
def test_a_list_that_cannot_be_read_is_refused(listed):
    with pytest.raises(Invalid, match="is not like https://"):
        Targets(listed)
