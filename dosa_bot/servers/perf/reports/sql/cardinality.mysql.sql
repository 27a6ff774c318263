-- needs: every_table, named_table
SELECT name AS `table`, column_name AS `column`, estimate AS `distinct`
FROM (SELECT %(full_name)s AS name, column_name, max(cardinality) AS estimate
      FROM information_schema.statistics
      WHERE %(is_chosen)s AND seq_in_index = 1 AND column_name IS NOT NULL AND index_type NOT IN ('FULLTEXT', 'SPATIAL')
      GROUP BY 1, column_name) indexed
ORDER BY max(estimate) OVER (PARTITION BY name) DESC, name, estimate DESC
LIMIT %(limit)s
