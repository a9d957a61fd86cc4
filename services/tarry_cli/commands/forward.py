"""The command that connects an MQTT broker."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_state_path

app = typer.Typer()

_STATE_DIR = user_state_path("tarry")


@app.command()
def forward(
    broker: Annotated[str, typer.Argument(help="mqtt://host[:port] or mqtts://host[:port].")],
    topic: Annotated[list[str], typer.Option(help="A topic or filter. It can be repeated.")],
    site: Annotated[str, typer.Option(help="The site to post to.")],
    format_: Annotated[str, typer.Option("--format", help="Such as onvif, axis or frigate.")],
    source: Annotated[
        str | None, typer.Option(help="Default: the key's, or the camera that a message names.")
    ] = None,
    source_level: Annotated[
        int | None, typer.Option(min=1, help="The level of the topic, from 1, that is the source.")
    ] = None,
    client_id: Annotated[
        str | None, typer.Option(help="Names the broker's session. Default: from the options.")
    ] = None,
    ca_file: Annotated[
        Path | None, typer.Option(exists=True, help="Trust this authority, not the system's.")
    ] = None,
    cert_file: Annotated[
        Path | None, typer.Option(exists=True, help="A client certificate and its key, in PEM.")
    ] = None,
    state_dir: Annotated[
        Path, typer.Option(help="Keeps the messages of cameras that are not set up yet.")
    ] = _STATE_DIR,
) -> None:
    """Post a broker's camera messages to Tarry, until stopped.

    It reads TARRY_URL and TARRY_KEY, and TARRY_MQTT_USERNAME and TARRY_MQTT_PASSWORD if set.
    """
    from tarry_cli.forward import forwarder

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("tarry_cli").setLevel(logging.INFO)
    route = forwarder.Route(topic, site, format_, source, source_level)
    forwarder.run(forwarder.broker_at(broker, ca_file, cert_file), route, client_id, state_dir)
