-- needs: every_table
SELECT table_schema, table_name,
       concat('`', replace(table_schema, '`', '``'), '`'), concat('`', replace(table_name, '`', '``'), '`'),
       CASE WHEN table_type LIKE '%VIEW' THEN 'view' WHEN table_type <> 'SEQUENCE' THEN 'table' END AS kind,
       nullif(table_comment, 'VIEW')
FROM information_schema.tables
WHERE %(is_chosen)s
