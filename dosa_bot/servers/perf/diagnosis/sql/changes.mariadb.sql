-- changes since tables were analyzed
-- ko: ANALYZE 이후의 변경량
-- needs: activity
SELECT name AS path, modified_counter AS changed_rows
FROM information_schema.innodb_sys_tablestats  -- It opens every table of the server, whatever the filter.
WHERE modified_counter > 0
