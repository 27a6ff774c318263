-- A condition on table_schema and table_name: the application's tables, or the one that was named.
(%(is_chosen_schema)s AND (%(table)s IS NULL OR table_name = %(table)s))
