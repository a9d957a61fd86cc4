"""The small tables, for SQLAlchemy's statements. The migrations define them and say why."""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    Uuid,
)
from sqlalchemy.dialects.postgresql import JSONB

from tarry.domain.times import Micros, from_datetime, to_datetime


class Instant(TypeDecorator[Micros]):
    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: Micros | None, dialect: Dialect) -> datetime | None:
        return None if value is None else to_datetime(value)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> Micros | None:
        return None if value is None else from_datetime(value)


metadata = MetaData()


def table(table_name: str, /, **columns: Any) -> Table:
    return Table(table_name, metadata, *(Column(name, type_) for name, type_ in columns.items()))


_Id = Uuid(as_uuid=False)
_Settings = JSONB(none_as_null=True)

sites = table(
    "sites",
    id=Integer,
    name=Text,
    version=Integer,
    settings=JSONB,
    roster=JSONB,
    summed_after=Instant,
    cut=Instant,
    swept=Instant,
)
site_states = table(
    "site_states",
    site_id=Integer,
    revision=BigInteger,
    config_revision=BigInteger,
    reach=ARRAY(BigInteger),
    wake_at=Instant,
)
sources = table(
    "sources",
    id=Integer,
    site_id=Integer,
    name=Text,
    version=Integer,
    settings=JSONB,
    deleted=Boolean,
    oldest=Instant,
    newest=Instant,
    newest_arrived=Instant,
    heard=Instant,
    clock=Instant,
    due=Instant,
    has_positions=Boolean,
    silent=Boolean,
    tracker=JSONB,
    signals=ARRAY(Text),
    recalibrated=Instant,
)
zones = table(
    "zones",
    id=Integer,
    site_id=Integer,
    name=Text,
    version=Integer,
    settings=JSONB,
    deleted=Boolean,
)
rules = table("rules", site_id=Integer, name=Text, version=Integer, settings=JSONB)
models = table(
    "models",
    site_id=Integer,
    rule=Text,
    version=Integer,
    learned_as=Text,
    basis=Text,
    body=JSON,
    days=ARRAY(Date),
    active=Boolean,
    pinned=Boolean,
    created_at=Instant,
)
scenes = table(
    "scenes",
    site_id=Integer,
    rule=Text,
    version=Integer,
    id=Integer,
    source=Text,
    body=JSON,
    weights=LargeBinary,
    namings=JSON,
    classifier=JSON(none_as_null=True),
)
changes = table(
    "changes",
    id=BigInteger,
    site=Text,
    kind=Text,
    name=Text,
    version=Integer,
    settings=_Settings,
    actor=Text,
    time=Instant,
)
keys = table(
    "keys",
    id=Integer,
    name=Text,
    digest=LargeBinary,
    scopes=ARRAY(Text),
    sites=ARRAY(Text),
    source=Text,
    created_at=Instant,
    revoked=Boolean,
    rate=Integer,
    expires_at=Instant,
)
outages = table("outages", source_id=Integer, alert_id=_Id, start=Instant, end=Instant)
alerts = table(
    "alerts",
    id=_Id,
    site_id=Integer,
    time=Instant,
    zone=Text,
    rule=Text,
    severity=Text,
    status=Text,
    verdict=Boolean,
    comment=Text,
    finding=JSON,
)
episodes = table(
    "episodes",
    id=_Id,
    alert_id=_Id,
    zone_id=Integer,
    site_id=Integer,
    start=Instant,
    end=Instant,
    body=JSON,
)
silences = table(
    "silences",
    id=_Id,
    site_id=Integer,
    start=Instant,
    end=Instant,
    zone=Text,
    rule=Text,
    track=Text,
    comment=Text,
    actor=Text,
    ended=Boolean,
)
jobs = table(
    "jobs",
    id=_Id,
    number=BigInteger,
    site_id=Integer,
    kind=Text,
    request=JSONB,
    status=Text,
    progress=Double,
    bookmark=_Settings,
    attempts=Integer,
    result=JSON,
    error=Text,
    created_at=Instant,
    sent_at=Instant,
    finished_at=Instant,
)
