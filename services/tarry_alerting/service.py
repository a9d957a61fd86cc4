"""The alerting service."""

from functools import partial

from tarry.environment import Environment
from tarry.projection.writer import Writer
from tarry.web.app import Chore, Service
from tarry_alerting import deadlines, feed, models, rules, silences, triage
from tarry_alerting.bell import Bell
from tarry_alerting.webhooks import routes as webhooks
from tarry_alerting.webhooks.dispatcher import Dispatcher
from tarry_alerting.webhooks.targets import Targets


def service(writer: Writer, environment: Environment) -> Service:
    bell = Bell(environment.database_url)
    pulled = feed.create_router(bell, environment.public_url)
    targets = Targets(environment.webhook_targets)
    dispatcher = Dispatcher(writer.engine, environment, bell, targets)
    pushed = webhooks.create_router(dispatcher, targets, environment.public_url)
    return Service(
        [pulled, pushed, triage.router, rules.router, models.router, silences.router],
        [
            Chore(partial(deadlines.meet, writer), pause_s=0.1),
            Chore(partial(silences.announce_ends, writer), pause_s=1),
        ],
    )
