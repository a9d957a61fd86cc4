"""Readers of CEF and of CSV that share nothing with the writers."""

import csv
import io

from hypothesis import strategies as st

NASTY = '=HYPERLINK("x")|a\\ b=c\r\n<b>é;@SUM(1) '
PIECES = [*"=+-@\"',;|\\\t\r\n <>nr#%\x0b\x85\u2028\uff1dé😀", " msg=", "\\n", "\\=", "cmd"]
texts = st.one_of(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join),
    st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=40),
)


def read_cef(line):
    """The seven fields of the header, and the extension. A key may come only once."""
    *header, extension = line.split("|", 7)
    parts, letters = [""], iter(extension)
    for letter in letters:
        if letter == "\\":
            parts[-1] += {"\\": "\\", "=": "=", "n": "\n", "r": "\r"}[next(letters)]
        elif letter == "=":
            parts.append("")
        else:
            parts[-1] += letter
    key, pairs = parts[0], {}
    for part in parts[1:-1]:
        pairs[key], _, key = part.rpartition(" ")
        assert key.isalnum()
        assert key not in pairs
    return header, pairs | {key: parts[-1].rstrip(" ")}


def read_cells(content, delimiter=","):
    return list(
        csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=delimiter)
    )


def read_csv(response):
    assert response.status_code == 200, response.text
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    names, *rows = read_cells(response.content)
    return [dict(zip(names, row, strict=True)) for row in rows]


def is_formula(cell):
    return cell.lstrip(" ").startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20"))
