-- statements' text
-- needs: performance_schema
SELECT concat(digest, '/', coalesce(schema_name, '')) AS id, digest_text AS text, schema_name AS `database`
FROM performance_schema.events_statements_summary_by_digest
WHERE concat(digest, '/', coalesce(schema_name, '')) IN %(ids)s
