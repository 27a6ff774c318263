-- foreign keys
-- ko: 외래 키
SELECT table_schema AS `schema`, table_name AS `table`, md5(column_name) AS `key`
FROM information_schema.key_column_usage
WHERE referenced_table_name IS NOT NULL AND ordinal_position = 1 AND table_name IN %(names)s
