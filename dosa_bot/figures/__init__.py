"""Figures come from code: a result's profile, chart and CSV, and the checks on what a model says of them."""

from dosa_bot.figures.checking import unsupported_figures
from dosa_bot.figures.choosing import choose_chart
from dosa_bot.figures.gaps import gaps_in
from dosa_bot.figures.insight import for_model, sentences
from dosa_bot.figures.markers import ChartSpec, Marker
from dosa_bot.figures.profiling import Profile, profile
from dosa_bot.figures.rendering import render_png, warm_up
from dosa_bot.figures.splitting import Splitter
from dosa_bot.figures.spreadsheet import to_csv

__all__ = [
    "ChartSpec",
    "Marker",
    "Profile",
    "Splitter",
    "choose_chart",
    "for_model",
    "gaps_in",
    "profile",
    "render_png",
    "sentences",
    "to_csv",
    "unsupported_figures",
    "warm_up",
]
