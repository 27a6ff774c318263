-- indexes
-- ko: 인덱스
SELECT table_schema AS `schema`, table_name AS `table`, index_name AS name, min(index_type) AS method,
       min(non_unique) = 0 AS is_unique, index_name = 'PRIMARY' AS is_required, max(nullable) = 'YES' AS is_nullable,
       min(ignored) = 'NO' AS is_visible,
       group_concat(concat_ws(':', md5(column_name), sub_part, collation) ORDER BY seq_in_index) AS `keys`
FROM information_schema.statistics
WHERE table_name IN %(names)s AND concat(table_schema, '.', table_name) IN %(labels)s
GROUP BY table_schema, table_name, index_name
