"""The guard: what stands between a user's or a model's SQL and a database."""

from dosa_bot.servers.perf.guard.gate import access_of, masked_failure, run_guarded, run_vetted, vet
from dosa_bot.servers.perf.guard.policy import Access, Vetted

__all__ = ["Access", "Vetted", "access_of", "masked_failure", "run_guarded", "run_vetted", "vet"]
