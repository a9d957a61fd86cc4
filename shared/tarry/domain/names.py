"""The names of zones and sources, as other systems' exports spell them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from hashlib import sha256

from tarry.domain.settings import SLUG


def loosely(name: str) -> str:
    """Without capitals, accents and punctuation. Numbers stay apart: 1/11 is not 11/1."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    words = re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters))
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


class Names:
    def __init__(self, names: Iterable[str], key: Callable[[str], str] = loosely) -> None:
        self._exact, self._key = set(names), key
        self._by_key: dict[str, str | None] = {}
        for name in self._exact:
            self._by_key[key(name)] = None if key(name) in self._by_key else name

    def find(self, spelled: str) -> str | None:
        """The name itself, or else the only one that is spelled much like it."""
        return spelled if spelled in self._exact else self._by_key.get(self._key(spelled))


def as_slug(spelled: str) -> str:
    if re.fullmatch(SLUG, spelled):
        return spelled
    spelled = " ".join(unicodedata.normalize("NFKC", spelled).split())
    slug = "-".join(re.findall("[a-z0-9]+", spelled.lower()))
    if spelled.isascii() and re.fullmatch(SLUG, slug):
        return slug
    # Letters were lost, and two cameras must not become one for it.
    return f"{slug[:55]}-{sha256(spelled.encode()).hexdigest()[:8]}".lstrip("-")
