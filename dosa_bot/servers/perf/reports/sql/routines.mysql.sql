-- needs: routines
SELECT %(full_name)s AS routine, lower(routine_type) AS kind, CAST(dtd_identifier AS CHAR) AS `returns`,
       lower(sql_data_access) AS access, CASE security_type WHEN 'INVOKER' THEN 'caller' ELSE definer END AS runs_as
FROM (SELECT routine_schema AS table_schema, routine_name AS table_name, routine_type, dtd_identifier, sql_data_access,
             security_type, definer
      FROM information_schema.routines) routines
WHERE %(is_chosen_schema)s
ORDER BY 1
LIMIT %(limit)s
