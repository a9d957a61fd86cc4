"""The installation that a command is meant for: a data directory's, or the environment's."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psycopg
from platformdirs import user_data_path
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from tarry.domain.errors import Conflict, Invalid, NotFound, Refusal
from tarry.store.database import connect
from tarry_cli.stack import Servers, env_file, postgres
from tarry_cli.stack.supervisor import is_in_use

DATABASE_ERRORS = (psycopg.Error, DBAPIError)

_PASSWORD = re.compile(r"://[^:/]*:(.*)@|password\s*=\s*('[^']*'|[^\s&]+)")


@dataclass(frozen=True)
class Installation:
    settings: Mapping[str, str]
    data_dir: Path | None = None
    is_stopped: bool = False

    @classmethod
    def find(cls, data_dir: Path | None) -> Self:
        if data_dir is None and os.environ.get("TARRY_DATABASE_URL"):
            return cls(os.environ)
        data_dir = (data_dir or user_data_path("tarry")).expanduser().resolve()
        try:
            return cls(env_file.read(data_dir / env_file.NAME), data_dir, not is_in_use(data_dir))
        except OSError as error:
            raise Invalid(f"Cannot use {data_dir} as the data directory: {error}") from None

    @property
    def database_url(self) -> str:
        return self.settings.get("TARRY_DATABASE_URL", "")

    @property
    def is_embedded(self) -> bool:
        return not self.database_url or postgres.is_embedded(self.database_url)

    @contextmanager
    def database(self, create: bool = False) -> Iterator[Engine]:
        """An embedded server that is not running is started for the length of the block."""
        with ExitStack() as exits:
            url = self.database_url
            if self.data_dir and self.is_embedded and self.is_stopped:
                url = exits.enter_context(_servers(self.data_dir, create)).database_url
            if not url:
                raise Conflict(f"Another command is busy with {self.data_dir}. Try again after it.")
            engine = connect(url, connections=2)
            exits.callback(engine.dispose)
            try:
                yield engine
            except DATABASE_ERRORS as error:
                hint = "\nIf `tarry up` is not running, name its directory with --data-dir."
                raise Refusal(
                    f"The database failed: {self.explain(error)}"
                    + (hint if self.is_embedded and not self.data_dir else "")
                ) from None

    def explain(self, error: BaseException) -> str:
        """Its first line, without passwords. A library quotes parts of a URL that it misread."""
        text = str(getattr(error, "orig", error)).strip().partition("\n")[0] or repr(error)
        urls = [url for name, url in self.settings.items() if re.fullmatch("TARRY.*_URL", name)]
        passwords = ["".join(found) for url in urls for found in _PASSWORD.findall(url)]
        parts = {part for password in passwords for part in re.findall(r"\w+", password)}
        return re.sub(
            r"\w+",
            lambda word: "***" if word[0].lower() in map(str.lower, parts) else word[0],
            text,
        )


def _servers(data_dir: Path, create: bool) -> Servers:
    cluster = postgres.cluster_in(data_dir)
    if not cluster.exists() and not create:
        raise NotFound(
            f"There is no database in {data_dir}. Give --data-dir, or set TARRY_DATABASE_URL."
        )
    if cluster.exists() and cluster.parent.stat().st_uid != os.geteuid():
        # Starting the server would hand its files to another user.
        raise Conflict(f"{data_dir} is another user's. Run this as {cluster.parent.owner()}.")
    return Servers(data_dir, throwaway=True)
