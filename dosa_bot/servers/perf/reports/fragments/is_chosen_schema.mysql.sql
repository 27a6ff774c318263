-- A condition on table_schema.
(table_schema = %(chosen_schema)s OR %(chosen_schema)s IS NULL AND table_schema NOT IN %(system_schemas)s)
