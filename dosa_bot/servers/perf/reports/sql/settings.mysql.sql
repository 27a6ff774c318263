SELECT name, CASE WHEN name REGEXP %(secret_setting)s AND value <> '' THEN %(hidden)s ELSE value END AS value, source
FROM (
    SELECT v.variable_name AS name, v.variable_value AS value,
           CASE WHEN CAST(ours.usual AS BINARY) = v.variable_value THEN 'default' WHEN ours.name IS NOT NULL THEN 'changed'
                WHEN i.variable_source = 'COMPILED' THEN 'default' ELSE lower(i.variable_source) END AS source
    FROM performance_schema.global_variables v
    JOIN performance_schema.variables_info i USING (variable_name)
    -- MySQL marks a variable as dynamic once any session sets its own, as Dosa and most drivers do with these.
    LEFT JOIN JSON_TABLE('[
        ["autocommit", "ON"], ["completion_type", "NO_CHAIN"], ["foreign_key_checks", "ON"], ["group_concat_max_len", "1024"],
        ["information_schema_stats_expiry", "86400"], ["innodb_lock_wait_timeout", "50"], ["lock_wait_timeout", "31536000"],
        ["max_execution_time", "0"], ["sql_select_limit", "18446744073709551615"],
        ["sql_mode", "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION"],
        ["transaction_isolation", "REPEATABLE-READ"], ["transaction_read_only", "OFF"]
    ]', '$[*]' COLUMNS (name varchar(64) PATH '$[0]', usual varchar(200) PATH '$[1]')) ours
        ON CAST(ours.name AS BINARY) = v.variable_name
) settings
ORDER BY source = 'default', name
LIMIT %(limit)s
