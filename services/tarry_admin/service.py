"""The admin service."""

from tarry.environment import Environment
from tarry.projection.writer import Writer
from tarry.web.app import Service
from tarry_admin import keys, readers, rosters, sites, sources, zones


def service(writer: Writer, environment: Environment) -> Service:
    return Service(
        [keys.router, sites.router, zones.router, sources.router, readers.router, rosters.router]
    )
