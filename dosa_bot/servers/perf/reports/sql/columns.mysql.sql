-- needs: every_table, named_table
SELECT %(full_name)s AS `table`, column_name AS `column`, CAST(column_type AS CHAR) AS type, lower(is_nullable) AS nullable,
       CASE WHEN generation_expression <> '' THEN concat('generated as ', generation_expression)
            -- MariaDB writes no default as the word NULL.
            ELSE nullif(concat_ws(' ', CASE CAST(column_default AS CHAR) WHEN 'NULL' THEN NULL WHEN '' THEN '''''' ELSE CAST(column_default AS CHAR) END,
                                  nullif(trim(replace(extra, 'DEFAULT_GENERATED', '')), '')), '') END AS `default`,
       nullif(CAST(column_comment AS CHAR), '') AS comment
FROM information_schema.columns
WHERE %(is_chosen)s
ORDER BY 1, ordinal_position
LIMIT %(limit)s
