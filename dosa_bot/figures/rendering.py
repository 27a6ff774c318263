"""Charts as PNG, drawn off the event loop."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, tzinfo

from dosa_bot.events import Chart, Series
from dosa_bot.language import Language

# matplotlib is not thread-safe and loads its fonts once a thread, so one thread draws for every caller.
_PAINTER = ThreadPoolExecutor(1, thread_name_prefix="charts")


async def render_png(chart: Chart, zone: tzinfo, language: Language) -> bytes:
    return await asyncio.get_running_loop().run_in_executor(_PAINTER, _paint, chart, zone, language)


async def warm_up() -> None:
    """Load matplotlib and the font now, so that the first asker does not wait for them."""
    await render_png(
        Chart(title="가", unit="", categories=["a"], series=[Series(name="", values=[1])]), UTC, "ko"
    )


def _paint(chart: Chart, zone: tzinfo, language: Language) -> bytes:
    from dosa_bot.figures.drawing import draw
    from dosa_bot.figures.sheet import to_png

    return to_png(draw(chart, zone, language))
