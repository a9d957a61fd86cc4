"""The ways that programs and spreadsheets spell a time."""

import polars as pl

from tarry.domain.times import DAY, HOUR, MINUTE, SECOND

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
YEAR_LAST = rf"(?i)^{_WEEKDAY}(?:[0-9]{{1,3}}[a-z]*[-/.,\s]+){{2}}"
"""The dates whose meaning depends on the order of day and month."""

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTHS = {"sept": 9} | {
    spelling: number for number, name in enumerate(_MONTH_NAMES, 1) for spelling in (name, name[:3])
}

# A date is three parts, which their shapes then tell apart.
_PART = r"([0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_DATE = rf"^{_WEEKDAY}{_PART}[-/. ]+{_PART}[-/., ]+([0-9]{{1,4}})$"
_DATE_AND_CLOCK = (
    r"^(?<date>.{5,40}?[0-9])(?:t|,? +(?:at +)?)"
    r"(?<clock>[0-9]{1,2}(?:[:.][0-9]{2}(?:[:.][0-9]{2}(?:[.,][0-9]+)?)?)?)"
    r" *(?<rest>(?:[ap]\.?m\.?)? *(?:z|utc|gmt)? *(?:[+-][0-9:]{1,5})?)$"
)
_REST = r"^(?:([ap])\.?m\.?)? *(z|utc|gmt)? *(?:([+-])([0-9]{1,2}?)(?::?([0-9]{2}))?)?$"
_COMPACT = r"^((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})[t_ ]?([0-9]{2})([0-9]{2})([0-9]{2})(\D|$)"
ABBREVIATION = r"(?i)([0-9m.]) +([a-z]{1,2}[a-ln-z]t|ms[kd]|wib)$"
"""A time zone's, such as PDT. GMT is not among them, since it needs no time zone to read it."""
_EPOCH = r"^[0-9]{9,19}(?:[.,][0-9]*)?$"


def parse(texts: pl.Series, order: str) -> pl.DataFrame:
    """In microseconds: `clock` since 1970, null if unreadable, and `offset`, null if local."""
    texts = _tidy(texts)
    if (is_epoch := texts.str.contains(_EPOCH)).all():
        return pl.DataFrame({"clock": _epochs(texts)}).with_columns(offset=pl.lit(0, pl.Int64))
    parts = _split(texts)
    # Few dates and offsets differ, however many rows there are.
    parts = parts.join(_days(parts["date"].unique(), order), "date", "left", maintain_order="left")
    parts = parts.join(_endings(parts["rest"].unique()), "rest", "left", maintain_order="left")
    spelled = parts.select(clock=pl.col("day") * DAY + _time_of_day(), offset="offset")
    if not is_epoch.any():
        return spelled
    return spelled.select(
        clock=pl.when(is_epoch).then(_epochs(texts)).otherwise("clock"),
        offset=pl.when(is_epoch).then(0).otherwise("offset"),
    )


def dates_both_ways(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The day that each text names if days come first, and if months do."""
    # Few texts differ once their minutes and seconds are gone, however many rows there are.
    hours = texts.str.replace(":[0-9:.,]+", ":00")
    distinct = hours.unique()
    dates = _split(_tidy(distinct))["date"]
    dmy, mdy = (
        hours.replace_strict(distinct, _days(dates, order)["day"]) for order in ("dmy", "mdy")
    )
    return dmy, mdy


def _tidy(texts: pl.Series) -> pl.Series:
    texts = texts.str.to_lowercase().str.replace_many(["\u00a0", "\u202f"], [" ", " "])
    if texts.str.contains("[a-z]{3}$").any():
        texts = texts.str.replace(ABBREVIATION, "$1")
    if texts.str.contains("^[0-9]{8}[t_ ]?[0-9]{6}").any():
        texts = texts.str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6$7")
    return texts


def _split(texts: pl.Series) -> pl.DataFrame:
    return texts.str.extract_groups(_DATE_AND_CLOCK).struct.unnest()


def _days(dates: pl.Series, order: str) -> pl.DataFrame:
    """`date`, and its `day` since 1970."""
    first, second, third = (pl.col("date").str.extract(_DATE, i) for i in (1, 2, 3))
    year_first = first.str.contains("^[0-9]{4}$")
    month_first = first.str.contains("^[a-z]") | (second.str.contains("^[0-9]") & (order == "mdy"))
    year = pl.when(year_first).then(first).otherwise(third)
    month = pl.when(~year_first & month_first).then(first).otherwise(second)
    day = pl.when(year_first).then(third).when(month_first).then(second).otherwise(first)
    century = pl.when(year >= "69").then(pl.lit("19")).otherwise(pl.lit("20"))
    digits = year.str.len_bytes()
    iso = pl.format(
        "{}-{}-{}",
        pl.when(digits == 2).then(century + year).when(digits == 4).then(year),
        month.replace({name: str(number) for name, number in _MONTHS.items()}),
        day,
    )
    days = iso.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int64)
    return dates.to_frame().with_columns(day=days)


def _endings(rests: pl.Series) -> pl.DataFrame:
    """`rest`, and in it: the `half` of the day, the `offset`, and whether it is `sound`."""
    half, utc, sign, hours, minutes = (pl.col("rest").str.extract(_REST, i) for i in range(1, 6))
    hours, minutes = hours.cast(pl.Int64), minutes.cast(pl.Int64).fill_null(0)
    offset = (hours * HOUR + minutes * MINUTE) * pl.when(sign == "-").then(-1).otherwise(1)
    return rests.to_frame().with_columns(
        half=half,
        offset=pl.coalesce(offset, pl.when(utc.is_not_null()).then(0)),
        sound=pl.col("rest").str.contains(_REST) & (hours.fill_null(0) < 24) & (minutes < 60),
    )


def _time_of_day() -> pl.Expr:
    written, half = pl.col("clock"), pl.col("half")
    clock = pl.when(written.str.contains("^.(?:[:.]|$)")).then("0" + written).otherwise(written)
    hour, minute, second, fraction = (
        clock.str.slice(start, width).str.pad_end(width, "0").cast(pl.Int64, strict=False)
        for start, width in ((0, 2), (3, 2), (6, 2), (9, 6))
    )
    # A 60th second is a leap second. A bare number is an hour only if an offset or PM says so.
    sound = pl.col("sound") & (minute < 60) & (second <= 60)
    sound &= (written.str.len_bytes() > 2) | (pl.col("rest") != "")
    hour = (
        pl.when(half.is_null() & (hour < 24))
        .then(hour)
        .when(hour.is_between(1, 12))
        .then(hour % 12 + pl.when(half == "p").then(12).otherwise(0))
    )
    return pl.when(sound).then(hour * HOUR + minute * MINUTE + second * SECOND + fraction)


def _epochs(texts: pl.Series) -> pl.Series:
    """From 1990 to 5138 the count of digits tells seconds, ms, µs and ns apart.

    The digits are moved as text, because a float would round the microseconds.
    """
    text = pl.col("text")
    whole = text.str.find("[.,]|$").cast(pl.Int64)
    micro_digits = whole + 6 - 3 * ((whole - 9) // 3)
    digits = text.str.replace("[.,]", "") + "000000"
    micros = digits.str.slice(0, micro_digits.clip(0)).cast(pl.Int64, strict=False)
    return texts.to_frame("text").select(micros).to_series()
