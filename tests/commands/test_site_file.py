"""Site files as people write them."""

from pathlib import Path

import pytest

from tarry.domain.errors import Invalid
from tarry_cli.site_file import read

EXAMPLES = Path(__file__).parents[2] / "examples"
TEXT = (EXAMPLES / "site.yaml").read_text(encoding="utf-8")


def test_every_example_is_valid():
    examples = [read(path) for path in EXAMPLES.glob("*.yaml")]
    assert examples
    assert all(site.zones for site in examples)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        TEXT.replace('"', "").replace("07:00", "7:00").replace("false", "No").encode(),
        TEXT.replace("server-room: {}", "server-room:").encode(),
    ],
    ids=["notepad", "powershell", "web-page", "unquoted", "blank-zone"],
)
def test_the_way_that_it_was_saved_or_typed_changes_nothing(tmp_path, saved):
    (tmp_path / "site.yaml").write_bytes(saved)
    assert read(tmp_path / "site.yaml") == read(EXAMPLES / "site.yaml")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "zones: Field required"),
        ("- a", "the file: Input should be an object"),
        ("zones:\n\ta: {}", "line 2, is not valid YAML"),
        ("zones:\n  a: {}\n  a: {grace: 1}", "line 3, is not valid YAML: a is repeated"),
        ("zones: {}\ntimezone: CEST", "timezone: is not a time zone"),
        ("zones: {a: {poligon: []}}", "zones.a.poligon: is not a known field"),
        ("zones: {a: {grace: '1,5'}}", "zones.a.grace: "),
        ("zones: {}\nrules: {r: {zone: a}}", "rules.r.kind: Field required"),
        ("zones: {}\nrules: {r: {kind: limit, zone: a, limit: 1}}", "rules.r.metric: Field req"),
        ("[" * 5000, "is not valid YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_with_its_place(write, text, said):
    with pytest.raises(Invalid) as refusal:
        read(write("site.yaml", text))
    assert said in str(refusal.value)


def test_a_number_that_the_api_takes_only_as_a_number_is_read_from_its_text(write):
    assert read(write("site.yaml", "zones: {}\nretention_days: 30")).retention_days == 30
