-- needs: every_schema
SELECT s.schema_name AS `database`, coalesce(t.size, 0) AS size_bytes, coalesce(t.tables, 0) AS tables,
       s.default_collation_name AS `collation`
FROM information_schema.schemata s
LEFT JOIN (SELECT CAST(table_schema AS BINARY) AS name, sum(data_length + index_length) AS size, count(engine) AS tables
           FROM information_schema.tables
           WHERE table_schema NOT IN %(system_schemas)s
           GROUP BY 1) t ON t.name = CAST(s.schema_name AS BINARY)
WHERE s.schema_name NOT IN %(system_schemas)s
ORDER BY size_bytes DESC, 1
LIMIT %(limit)s
