-- needs: triggers, named_table
SELECT %(full_name)s AS `table`, trigger_name AS `trigger`, fires, definer AS runs_as
FROM (SELECT event_object_schema AS table_schema, event_object_table AS table_name, trigger_name, definer, action_order,
             concat(action_timing, ' ', event_manipulation) AS fires
      FROM information_schema.triggers) triggers
WHERE %(is_chosen)s
ORDER BY 1, fires, action_order
LIMIT %(limit)s
