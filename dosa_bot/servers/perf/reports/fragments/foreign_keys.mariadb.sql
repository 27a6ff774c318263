-- From InnoDB's own dictionary, because the standard views open every table. It spells names as file names.
(SELECT CONVERT(CONVERT(CAST(substring_index(f.for_name, '/', 1) AS BINARY) USING filename) USING utf8mb4) AS table_schema,
        CONVERT(CONVERT(CAST(substring_index(f.for_name, '/', -1) AS BINARY) USING filename) USING utf8mb4) AS table_name,
        substring(f.id, locate('/', f.id) + 1) AS constraint_name, c.pos + 1 AS ordinal_position, c.for_col_name AS column_name,
        CONVERT(CONVERT(CAST(substring_index(f.ref_name, '/', 1) AS BINARY) USING filename) USING utf8mb4) AS referenced_table_schema,
        CONVERT(CONVERT(CAST(substring_index(f.ref_name, '/', -1) AS BINARY) USING filename) USING utf8mb4) AS referenced_table_name,
        c.ref_col_name AS referenced_column_name,
        CASE WHEN f.type & 4 THEN 'CASCADE' WHEN f.type & 8 THEN 'SET NULL' ELSE 'RESTRICT' END AS update_rule,
        CASE WHEN f.type & 1 THEN 'CASCADE' WHEN f.type & 2 THEN 'SET NULL' ELSE 'RESTRICT' END AS delete_rule
 FROM information_schema.innodb_sys_foreign f
 -- The LIMIT has it copied to a table with an index.
 JOIN (SELECT * FROM information_schema.innodb_sys_foreign_cols LIMIT 1000000) c ON c.id = f.id)
