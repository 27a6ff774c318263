-- statements' text
-- ko: SQL 본문
-- needs: performance_schema
SELECT concat(digest, '/', coalesce(schema_name, '')) AS id, digest_text AS text, schema_name AS `database`,
       query_sample_text AS sample  -- It shows whether a number is compared with text, and is never shown itself.
FROM performance_schema.events_statements_summary_by_digest
WHERE concat(digest, '/', coalesce(schema_name, '')) IN %(ids)s
