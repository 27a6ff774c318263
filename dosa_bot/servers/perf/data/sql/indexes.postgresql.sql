-- For each table, a list of [index, is primary, is unique, place, column]. An expression has no column.
SELECT n.nspname, c.relname,
       json_agg(json_build_array(i.indexrelid, i.indisprimary, i.indisunique, k.place, a.attname))
FROM pg_index i
JOIN pg_class c ON c.oid = i.indrelid
JOIN pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN generate_series(0, i.indnkeyatts - 1) k (place)
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = i.indkey[k.place]
WHERE i.indisvalid AND i.indpred IS NULL AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
GROUP BY n.nspname, c.relname
