-- MariaDB cuts a JSON aggregate at group_concat_max_len, and groups names without regard to case.
SET STATEMENT group_concat_max_len = 16777216 FOR
SELECT table_schema, table_name, json_arrayagg(json_array(
           ordinal_position, column_name, concat('`', replace(column_name, '`', '``'), '`'),
           column_type, is_nullable = 'YES', privileges LIKE '%select%', column_comment))
FROM information_schema.columns
WHERE %(is_chosen)s
GROUP BY BINARY table_schema, BINARY table_name
