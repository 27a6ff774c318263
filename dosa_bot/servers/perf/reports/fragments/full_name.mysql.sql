-- One collation for names from every catalogue, so that they join, and `Orders` stays apart from `orders`.
CONVERT(concat(table_schema, '.', table_name) USING utf8mb4) COLLATE utf8mb4_bin
