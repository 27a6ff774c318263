-- A column of information_schema.statistics, as CREATE INDEX takes it.
concat(coalesce(column_name, concat('(', expression, ')')), coalesce(concat('(', sub_part, ')'), ''), if(collation = 'D', ' DESC', ''))
