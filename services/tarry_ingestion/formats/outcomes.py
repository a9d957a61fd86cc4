"""What access control systems say of a swipe, turned into the type of a zone event."""

import re

import polars as pl

from tarry.domain.names import loosely
from tarry_ingestion.formats.batches import Batch

_DENIED = re.compile(
    "denied|deny|reject|refus|invalid|unauthori|expired|stolen|violation|inactive|disabled"
    "|blocked|lost(?:card|badge)|(?:card|badge)lost|unknown(?:card|badge|credential)"
    "|not(?:granted|authori|found|allowed|permitted|enabled|active)|noaccess"
    "|^(?:false|no|fail|failed|failure)$"
)
# The whole text must be made of known words: "Request to exit" is nobody's exit.
_GRANTED = "access|card|badge|credential|door|swipe|read|valid|granted|admitted|allowed|accepted"
_GRANTED += "|authorized|authorised|taken|successful|success|ok|true|yes|direction|none"
_TYPES = {
    "enter": "enter|entered|entry|entrance|in|inbound|checkin",
    "exit": "exit|exited|out|outbound|leave|left|checkout",
    "touch": "touch|motion",
}
_PASSED = {
    type_: re.compile(f"(?:{_GRANTED})*(?:{words})(?:{_GRANTED})*")
    for type_, words in (_TYPES | {"granted": _GRANTED}).items()
}
_FIELDS = ("result", "direction", "type", "status")
_LONGEST = 128
_UNKNOWN = "is not a known way to say enter, exit, touch, granted or denied"


def read(batch: Batch) -> None:
    """Folds all that a row says into `type`, which is null if it is only granted."""
    columns = batch.columns
    meant = {name: _meanings(columns[name]) for name in _FIELDS if name in columns}
    table = pl.DataFrame(meant)
    denied = table.select(pl.any_horizontal(pl.all().eq_missing("denied"))).to_series()
    # A status can be that of anything, so all that it can do is deny.
    meant.pop("status", None)
    for name, meaning in meant.items():
        unknown = columns[name].is_not_null() & meaning.is_null() & ~denied
        if name == "type" and "result" in meant:
            # A vendor's code for the kind of event adds nothing to a result in words.
            unknown &= ~(columns[name].str.contains("^[0-9]+$") & meant["result"].is_not_null())
        batch.reject(name, unknown, f"{_UNKNOWN}; --column {name}= leaves that column out")
    passage = pl.coalesce(
        pl.col(name).replace("granted", None)
        for name in ("direction", "type", "result")
        if name in meant
    )
    type_ = pl.when(denied).then(pl.lit("denied")).otherwise(passage)
    columns["type"] = table.select(type=type_).to_series()


def _meanings(texts: pl.Series) -> pl.Series:
    meanings = {text: _meaning(text) for text in texts.drop_nulls().unique()}
    if not meanings:
        return texts
    return texts.replace_strict(meanings, default=None, return_dtype=pl.String)


def _meaning(text: str) -> str | None:
    words = loosely(text[:_LONGEST])
    if _DENIED.search(words):
        return "denied"
    return next((type_ for type_, passed in _PASSED.items() if passed.fullmatch(words)), None)
