-- needs: every_table
SELECT %(full_name)s AS view, lower(is_updatable) AS updatable,
       CASE security_type WHEN 'INVOKER' THEN 'caller' ELSE definer END AS runs_as
FROM information_schema.views
WHERE %(is_chosen_schema)s
ORDER BY 1
LIMIT %(limit)s
