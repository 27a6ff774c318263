SELECT lower(variable_name) AS name,
       CASE WHEN lower(variable_name) REGEXP %(secret_setting)s AND global_value <> '' THEN %(hidden)s ELSE global_value END AS value,
       CASE WHEN global_value_origin IN ('COMPILE-TIME', 'AUTO') THEN 'default' ELSE lower(global_value_origin) END AS source
FROM information_schema.system_variables
WHERE variable_scope <> 'SESSION ONLY'
ORDER BY source = 'default', name
LIMIT %(limit)s
