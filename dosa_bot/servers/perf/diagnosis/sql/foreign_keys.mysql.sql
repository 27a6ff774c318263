-- foreign keys
-- ko: 외래 키
-- needs: tables
SELECT table_schema AS `schema`, table_name AS `table`, md5(column_name) AS `key`
FROM information_schema.key_column_usage
WHERE referenced_table_name IS NOT NULL AND ordinal_position = 1 AND json_contains(%(tables)s, json_quote(table_name))
