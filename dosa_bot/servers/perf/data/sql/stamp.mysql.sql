-- Names no column of statistics, for which the server would open every table.
SELECT count(*), sum(crc32(concat_ws('/', table_schema, table_name, create_time, table_comment)))
FROM information_schema.tables
WHERE %(is_chosen)s
