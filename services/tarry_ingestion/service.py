"""The ingestion service."""

from tarry.environment import Environment
from tarry.projection.writer import Writer
from tarry.web.app import Service
from tarry_ingestion.cameras import routes as cameras
from tarry_ingestion.grouping import Grouper
from tarry_ingestion.routes import create_router


def service(writer: Writer, environment: Environment) -> Service:
    grouper = Grouper(writer)
    return Service([create_router(writer, grouper), cameras.create_router(grouper)])
