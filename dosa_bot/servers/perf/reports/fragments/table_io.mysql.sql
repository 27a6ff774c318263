-- Rows read and written, by index. Those with no index_name were read by a full scan, or inserted.
(SELECT object_schema AS table_schema, object_name AS table_name, index_name,
        count_fetch, count_insert, count_update, count_delete, sum_timer_wait
 FROM performance_schema.table_io_waits_summary_by_index_usage)
