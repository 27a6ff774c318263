-- table and global locks
-- ko: 테이블 락과 글로벌 락
-- needs: metadata_locks
WITH held AS (
    SELECT owner_thread_id, object_type, object_schema, object_name, lock_type, lock_status,
           concat_ws('/', object_type, object_schema, object_name) AS resource
    FROM performance_schema.metadata_locks
    WHERE lock_status IN ('GRANTED', 'PENDING')
    LIMIT 1000000  -- Keeps it from being merged, and so read twice
)
SELECT t.processlist_id AS session, l.resource, l.lock_type AS mode, l.lock_status = 'GRANTED' AS is_granted,
       CASE WHEN l.object_type = 'TABLE' THEN 'table'
            WHEN l.object_type IN ('USER LEVEL LOCK', 'LOCKING SERVICE') THEN 'advisory'
            WHEN l.object_type IN ('GLOBAL', 'COMMIT', 'BACKUP', 'BACKUP LOCK') THEN 'global'
            ELSE 'object' END AS kind,
       IF(l.object_type = 'TABLE', concat(l.object_schema, '.', l.object_name), NULL) AS `table`,
       t.processlist_time AS wait_seconds
FROM held l
JOIN performance_schema.threads t ON t.thread_id = l.owner_thread_id
WHERE l.resource IN (SELECT resource FROM held WHERE lock_status = 'PENDING') AND t.processlist_id IS NOT NULL
