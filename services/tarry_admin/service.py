"""The admin service."""

from tarry.environment import Environment
from tarry.projection.writer import Writer
from tarry.web.app import Chore, Service
from tarry_admin import audit, erasures, keys, pictures, readers, rosters, sites, sources, zones


def service(writer: Writer, environment: Environment) -> Service:
    subjects = (keys, audit, sites, pictures, zones, sources, readers, rosters, erasures)
    clearing = Chore(lambda: sites.clear_away(writer), pause_s=2)
    return Service([each.router for each in subjects], [clearing])
