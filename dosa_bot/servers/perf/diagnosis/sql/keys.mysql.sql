-- integer keys
-- ko: 정수 키
SELECT table_schema AS `schema`, table_name AS name, column_name AS `column`, column_type AS type,
       pow(2, IF(data_type = 'bigint', 8, field(data_type, 'tinyint', 'smallint', 'mediumint', 'int')) * 8
              - (column_type NOT LIKE '%unsigned%')) - 1 AS ceiling
FROM information_schema.columns
WHERE table_name IN %(names)s AND concat(table_schema, '.', table_name) IN %(labels)s
  AND extra LIKE '%auto_increment%' AND data_type LIKE '%int'
