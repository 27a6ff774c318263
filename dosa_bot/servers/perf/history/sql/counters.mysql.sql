-- statement statistics
-- ko: SQL별 통계
-- needs: performance_schema
SELECT json_object(concat(digest, '/', coalesce(schema_name, '')),
                   concat_ws(' ', count_star, sum_timer_wait DIV 1000000000, unix_timestamp(first_seen)))
FROM performance_schema.events_statements_summary_by_digest
WHERE digest IS NOT NULL AND (%(seconds)s IS NULL OR unix_timestamp(last_seen) >= unix_timestamp() - %(seconds)s)
