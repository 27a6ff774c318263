-- One row a table, so that unpacking its columns is left to a thread.
SELECT n.nspname, c.relname, json_agg(json_build_array(
           a.attnum, a.attname, quote_ident(a.attname),
           coalesce(e.labels, format_type(a.atttypid, a.atttypmod)), NOT a.attnotnull,
           has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT'), d.description))
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_description d ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = a.attnum
LEFT JOIN (SELECT enumtypid, 'enum(' || string_agg(quote_literal(enumlabel), ',' ORDER BY enumsortorder) || ')' AS labels
           FROM pg_enum GROUP BY enumtypid) e ON e.enumtypid = a.atttypid
WHERE c.relkind IN ('r', 'p', 'v', 'm') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
GROUP BY n.nspname, c.relname
