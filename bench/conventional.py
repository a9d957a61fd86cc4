"""The reference: FastAPI, Pydantic and a SQLAlchemy insert. It stores, and detects nothing."""

import os
from datetime import datetime
from functools import cache

from fastapi import FastAPI
from pydantic import BaseModel
from sqlalchemy import Column, DateTime, Double, Engine, Index, MetaData, Table, Text, insert

from tarry.store.database import connect

positions = Table(
    "conventional_positions",
    MetaData(),
    Column("site", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("track", Text, nullable=False),
    Column("time", DateTime(timezone=True), nullable=False),
    Column("x", Double, nullable=False),
    Column("y", Double, nullable=False),
    Index("conventional_positions_time", "time"),
)

app = FastAPI()


class Position(BaseModel):
    track: str
    time: datetime
    x: float
    y: float


@cache
def engine() -> Engine:
    pooled = connect(os.environ["TARRY_DATABASE_URL"], connections=20)
    positions.metadata.create_all(pooled)
    return pooled


@app.get("/readyz")
def ready() -> None:
    engine()


@app.post("/v1/sites/{site}/positions")
def post_positions(site: str, source: str, body: list[Position]) -> dict[str, int]:
    with engine().begin() as db:
        db.execute(insert(positions), [{"site": site, "source": source, **dict(p)} for p in body])
    return {"accepted": len(body)}
