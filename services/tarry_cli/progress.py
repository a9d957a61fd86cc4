"""Progress bars. They go to standard error, so that results can be piped."""

import time
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from tarry.domain.errors import Invalid
from tarry_cli.client import Client


def bars() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True),
    )


def follow(client: Client, job_id: str, progress: Progress, description: str) -> Any:
    """Wait for a job, and return its result."""
    bar = progress.add_task(description, total=1)
    while True:
        job = client.call("GET", f"/jobs/{job_id}")
        progress.update(bar, completed=job["progress"])
        if job["status"] == "failed":
            raise Invalid(job["error"])
        if job["status"] == "succeeded":
            return job["result"]
        time.sleep(0.05)
