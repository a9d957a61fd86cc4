"""Settings from the environment."""

import re
from typing import Literal

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from tarry.domain.errors import Invalid
from tarry.domain.settings import explain

_BASE_URL = re.compile(r"https?://[\w.:\[\]-]+(/[\w.~%-]*)*", re.ASCII)


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TARRY_", env_ignore_empty=True)

    database_url: str = Field(description="PostgreSQL, as psql would take it.")
    broker_url: str | None = Field(None, description="Redis, as Celery would take it.")
    admin_key: str | None = None
    public_url: str | None = Field(None, description="Where users reach Tarry. Links start so.")
    webhook_targets: str = Field("", description="The URLs that webhooks may go to, or below.")
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, level: str) -> str:
        return level.lower()

    @field_validator("public_url")
    @classmethod
    def _as_base(cls, url: str | None) -> str | None:
        if url and not _BASE_URL.fullmatch(url):
            raise ValueError("must be like https://tarry.example or https://example.org:8443/tarry")
        return url and url.rstrip("/")

    @classmethod
    def read(cls) -> "Environment":
        try:
            return cls()
        except ValidationError as error:
            field, reason = explain(error.errors())[0]
            if field != "database_url":
                raise Invalid(f"TARRY_{field.upper()}: {reason}") from None
            raise Invalid("Set TARRY_DATABASE_URL, or use `tarry up`, which sets it.") from None

    def broker(self) -> str:
        if self.broker_url is None:
            raise Invalid("Set TARRY_BROKER_URL, or use `tarry up`, which sets it.")
        return self.broker_url
