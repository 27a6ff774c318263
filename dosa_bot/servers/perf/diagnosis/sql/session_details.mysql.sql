-- idle sessions' last statements and client names
-- ko: 유휴 세션의 마지막 SQL과 클라이언트 이름
-- needs: performance_schema
-- mask: statement
SELECT t.processlist_id AS id, nullif(a.attr_value, '') AS application, s.sql_text AS statement
FROM performance_schema.threads t
LEFT JOIN performance_schema.events_statements_current s ON s.thread_id = t.thread_id AND s.nesting_event_level = 0
LEFT JOIN performance_schema.session_connect_attrs a ON a.processlist_id = t.processlist_id AND a.attr_name = 'program_name'
WHERE t.processlist_id IS NOT NULL
