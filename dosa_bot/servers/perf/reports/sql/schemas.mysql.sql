-- needs: every_schema
SELECT s.schema_name AS `schema`, coalesce(t.tables, 0) AS tables, coalesce(t.views, 0) AS views
FROM information_schema.schemata s
LEFT JOIN (SELECT CAST(table_schema AS BINARY) AS name, sum(table_type <> 'VIEW') AS tables, sum(table_type = 'VIEW') AS views
           FROM information_schema.tables
           WHERE table_schema NOT IN %(system_schemas)s
           GROUP BY 1) t ON t.name = CAST(s.schema_name AS BINARY)
WHERE s.schema_name NOT IN %(system_schemas)s
ORDER BY 2 DESC, 1
LIMIT %(limit)s
