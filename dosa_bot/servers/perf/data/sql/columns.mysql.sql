-- One row a table, so that unpacking its columns is left to a thread.
SELECT table_schema, table_name, json_arrayagg(json_array(
           ordinal_position, column_name, concat('`', replace(column_name, '`', '``'), '`'),
           CAST(column_type AS CHAR), is_nullable = 'YES', privileges LIKE '%select%', CAST(column_comment AS CHAR)))
FROM information_schema.columns
WHERE %(is_chosen)s
GROUP BY table_schema, table_name
