concat(column_name, coalesce(concat('(', sub_part, ')'), ''), if(collation = 'D', ' DESC', ''))
