-- table statistics
-- ko: 테이블 통계
SELECT table_schema AS `schema`, table_name AS name, table_rows AS live_rows, index_length AS index_bytes,
       auto_increment - 1 AS last_key, data_length + index_length AS needed_bytes,
       data_length + index_length + data_free AS bytes
FROM information_schema.tables
WHERE table_name IN %(names)s AND concat(table_schema, '.', table_name) IN %(labels)s AND table_type = 'BASE TABLE'
