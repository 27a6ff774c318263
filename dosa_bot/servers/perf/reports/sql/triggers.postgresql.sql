-- Triggers, and when they fire.
-- ko: 트리거와 실행 시점
-- needs: named_table
SELECT c.name AS "table", t.tgname AS trigger,
       concat_ws(' ', CASE WHEN t.tgtype & 2 > 0 THEN 'BEFORE' WHEN t.tgtype & 64 > 0 THEN 'INSTEAD OF' ELSE 'AFTER' END,
                 concat_ws(' OR ', CASE WHEN t.tgtype & 4 > 0 THEN 'INSERT' END, CASE WHEN t.tgtype & 16 > 0 THEN 'UPDATE' END,
                           CASE WHEN t.tgtype & 8 > 0 THEN 'DELETE' END, CASE WHEN t.tgtype & 32 > 0 THEN 'TRUNCATE' END),
                 CASE WHEN t.tgtype & 1 = 0 THEN 'FOR EACH STATEMENT' END) AS fires,
       t.tgfoid::regproc AS function,
       CASE t.tgenabled WHEN 'O' THEN 'yes' WHEN 'D' THEN 'no' WHEN 'R' THEN 'on replicas' ELSE 'always' END AS enabled
FROM %(relations)s c
JOIN pg_trigger t ON t.tgrelid = c.oid
WHERE NOT t.tgisinternal AND (t.tgparentid = 0 OR NOT c.is_unnamed_partition)
ORDER BY t.tgenabled <> 'D', c.nspname, c.relname, t.tgname
LIMIT %(limit)s
