"""Where a format puts what it reads. Nothing of a payload is kept but what is handed to this."""

from functools import lru_cache

from tarry.domain.errors import Invalid, TooLarge
from tarry.domain.signals import Kind, Signal
from tarry.domain.times import Micros
from tarry_ingestion.formats import MAX_ROWS
from tarry_ingestion.formats.checks import MAX_CHARACTERS

Row = tuple[str | None, str, Micros, str | None, float, float, float | None, bool]
"""The camera, track, time, class, x, y, z, and whether x and y are fractions of the frame."""

_PART = ""
_SPELLINGS = {
    **dict.fromkeys(("human", "pedestrian", "people", "persons"), "person"),
    **dict.fromkeys(("vehical", "vehicleother"), "vehicle"),
    "motorbike": "motorcycle",
    "twowheeler": "bike",
    **dict.fromkeys(("", "other", "unknown"), None),
    # These belong to an object that has a track of its own, and would count it twice.
    **dict.fromkeys(("face", "humanface", "head", "humanhead", "barcode"), _PART),
    **dict.fromkeys(("plate", "licenseplate", "licenceplate", "numberplate", "lpd"), _PART),
}
_SEPARATORS = str.maketrans("", "", " _-")


@lru_cache(maxsize=1024)
def _spelt(label: str) -> str | None:
    lower = label.strip().lower()
    return _SPELLINGS.get(lower.translate(_SEPARATORS), lower)


class Sightings:
    def __init__(self, in_fractions: bool) -> None:
        self.rows: list[Row] = []
        self.signals: dict[tuple[str | None, str, Signal], int] = {}
        """By camera, track and signal: the number of the row that came next."""
        self.cameras: dict[str | None, None] = {}
        """All that were heard from, in order."""
        self.retells = False
        self._camera: str | None = None
        self._in_fractions = in_fractions

    def camera(self, name: str | None) -> None:
        """What follows is this camera's. Call it for each message, also for an empty one."""
        if name not in self.cameras:
            self.cameras[name] = None
            if name is not None:
                _check_name("camera", name)
        self._camera = name
        self.check_size()

    def check_size(self) -> None:
        if len(self.rows) + len(self.signals) > MAX_ROWS:
            raise TooLarge(f"The body has more than {MAX_ROWS:,} rows. Send it in parts.")

    def point(
        self,
        track: str,
        time: Micros,
        label: str | None,
        x: float,
        y: float,
        z: float | None = None,
        in_fractions: bool = False,
    ) -> None:
        # An overlong label goes on as it is, for the checks to reject.
        class_ = _spelt(label) if label is not None and len(label) <= MAX_CHARACTERS else label
        if class_ != _PART:
            fraction = in_fractions or self._in_fractions
            self.rows.append((self._camera, track, time, class_, x, y, z, fraction))

    def box(
        self,
        track: str,
        time: Micros,
        label: str | None,
        left: float,
        top: float,
        right: float,
        bottom: float,
    ) -> None:
        """Its foot point. Some cameras swap the edges, and some end a track with an empty box."""
        if left != right and top != bottom:
            self.point(track, time, label, (left + right) / 2, top if top > bottom else bottom)

    def signal(self, track: str, time: Micros, kind: Kind, successor: str = "") -> None:
        _check_name("track", track)
        if kind == "rename":
            _check_name("track", successor)
        if successor != track:
            key = (self._camera, track, Signal(time, kind, successor))
            self.signals.setdefault(key, len(self.rows))


def _check_name(what: str, name: str) -> None:
    if not 0 < len(name) <= MAX_CHARACTERS or "\0" in name:
        raise Invalid(f"{what}: an id must have 1 to {MAX_CHARACTERS} characters, and no NUL.")
