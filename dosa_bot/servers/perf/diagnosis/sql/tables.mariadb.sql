-- table statistics
-- ko: 테이블 통계
-- needs: activity
SELECT name AS path, num_rows AS live_rows, modified_counter AS changed_rows, other_index_size * @@innodb_page_size AS index_bytes
FROM information_schema.innodb_sys_tablestats  -- information_schema.tables would open every table.
WHERE greatest(num_rows, modified_counter) >= %(table_rows)s AND name NOT LIKE 'mysql/%'
