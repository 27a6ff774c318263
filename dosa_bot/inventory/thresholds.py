"""Where diagnosis draws its lines: `perf.thresholds` in dosa.yaml."""

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

_MB = 1 << 20


class Thresholds(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    recent_seconds: NonNegativeFloat = 900
    sample_seconds: NonNegativeFloat = 0.5

    lock_wait_seconds: NonNegativeFloat = 3
    hot_row_waiters: NonNegativeFloat = 5
    long_transaction_seconds: NonNegativeFloat = 120
    runaway_query_seconds: NonNegativeFloat = 60
    connections_percent: NonNegativeFloat = 85

    scan_rows: NonNegativeFloat = 100_000
    scan_calls: NonNegativeFloat = 5
    storm_calls_per_second: NonNegativeFloat = 1000
    spill_bytes: NonNegativeFloat = 64 * _MB
    spill_count: NonNegativeFloat = 10
    write_bytes_per_second: NonNegativeFloat = 8 * _MB

    table_rows: NonNegativeFloat = 10_000
    stale_percent: NonNegativeFloat = 50
    dead_percent: NonNegativeFloat = 30
    history_length: NonNegativeFloat = 10_000
    bloat_percent: NonNegativeFloat = 50
    bloat_bytes: NonNegativeFloat = 16 * _MB
    wraparound_age: NonNegativeFloat = 1_000_000_000
    id_percent: NonNegativeFloat = 80
    unused_index_seconds: NonNegativeFloat = 7 * 86400
    unused_index_bytes: NonNegativeFloat = 1 * _MB

    lag_seconds: NonNegativeFloat = 30
    lag_bytes: NonNegativeFloat = 64 * _MB
    slot_bytes: NonNegativeFloat = 256 * _MB
    restart_seconds: NonNegativeFloat = 600
