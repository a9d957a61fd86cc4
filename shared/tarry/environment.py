"""Settings from the environment."""

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from tarry.domain.errors import Invalid


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TARRY_", env_ignore_empty=True)

    database_url: str = Field(description="PostgreSQL, as psql would take it.")
    broker_url: str | None = Field(None, description="Redis, as Celery would take it.")
    admin_key: str | None = None

    @classmethod
    def read(cls) -> "Environment":
        try:
            return cls()
        except ValidationError:
            raise Invalid("Set TARRY_DATABASE_URL, or use `tarry up`, which sets it.") from None

    def broker(self) -> str:
        if self.broker_url is None:
            raise Invalid("Set TARRY_BROKER_URL, or use `tarry up`, which sets it.")
        return self.broker_url
