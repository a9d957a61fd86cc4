"""The order in which a site's waiting requests are written."""

import asyncio

import polars as pl

from tarry.projection.receipts import Delivery, Receipt
from tarry_ingestion.grouping import Grouper
from tests.projection.offline import OfflineSite


def test_small_requests_overtake_batches_without_starving_them(writer):
    site, grouper, groups = OfflineSite(writer), Grouper(writer), []

    def take(write, deliveries, history):
        groups.append([each.source for each in deliveries])
        return [Receipt() for _ in deliveries]

    async def post(source, rows, times=1):
        for _ in range(times):
            delivery = Delivery(source, pl.DataFrame({"row": range(rows)}))
            await grouper.submit(site.name, take, False, delivery)

    async def all_at_once():
        await asyncio.gather(post("import", 30_000), post("door", 1, times=5), post("gate", 20))

    asyncio.run(all_at_once())
    assert groups == [["door", "gate"], ["import"], *[["door"]] * 4]
