"""Times as people type them, in Korean and English.

`now` is always passed in, aware and in the configured zone. A window's ends carry fixed offsets, so
subtracting them gives the time that really passes, also across a daylight-saving change.
"""

from dosa_bot.when.reading import find_duration, find_window, read_duration, read_window, split_window
from dosa_bot.when.refusals import UnclearTime
from dosa_bot.when.saying import say_moment, say_window

__all__ = [
    "UnclearTime",
    "find_duration",
    "find_window",
    "read_duration",
    "read_window",
    "say_moment",
    "say_window",
    "split_window",
]
