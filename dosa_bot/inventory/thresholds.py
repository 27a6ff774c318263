"""Where diagnosis draws its lines: `perf.thresholds` in dosa.yaml."""

from pydantic import BaseModel, ConfigDict, NonNegativeFloat


class Thresholds(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    lock_wait_seconds: NonNegativeFloat = 3
    long_transaction_seconds: NonNegativeFloat = 300
    runaway_query_seconds: NonNegativeFloat = 60
    connections_percent: NonNegativeFloat = 85
