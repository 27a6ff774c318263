-- integer keys
-- ko: 정수 키
-- needs: tables
SELECT c.table_schema AS `schema`, c.table_name AS name, c.column_name AS `column`, c.column_type AS type, c.ceiling,
       (SELECT auto_increment - 1 FROM information_schema.tables t
        WHERE t.table_schema = c.table_schema AND t.table_name = c.table_name) AS used
FROM (
    SELECT table_schema, table_name, column_name, column_type,
           pow(2, field(data_type, 'tinyint', 'smallint', 'mediumint', 'int') * 8 - (column_type NOT LIKE '%unsigned%')) - 1 AS ceiling
    FROM information_schema.columns
    WHERE extra LIKE '%auto_increment%' AND data_type IN ('tinyint', 'smallint', 'mediumint', 'int')
      AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
    LIMIT 100000
) c
