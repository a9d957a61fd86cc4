"""The metrics service."""

from functools import partial

from tarry.environment import Environment
from tarry.projection.writer import Writer
from tarry.store import metrics
from tarry.web.app import Chore, Service
from tarry_metrics import crowds, curves, movement, tracks, visits, windows


def service(writer: Writer, environment: Environment) -> Service:
    refresh = Chore(partial(metrics.refresh, writer.engine), pause_s=5)
    parts = (visits, windows, curves, tracks, crowds, movement)
    return Service([part.router for part in parts], [refresh])
