-- Views, and whose rights they run with.
-- ko: 뷰와 실행 권한
SELECT c.oid::regclass AS view,
       CASE WHEN c.relkind = 'v' THEN 'view' WHEN c.relispopulated THEN 'materialized' ELSE 'materialized, not populated' END AS kind,
       CASE WHEN c.reloptions::text ~ 'security_invoker=(t|on|y|1)' THEN 'caller' ELSE pg_get_userbyid(c.relowner) END AS runs_as,
       (SELECT string_agg(DISTINCT d.refobjid::regclass::text, ', ')
        FROM pg_rewrite r
        JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
        WHERE r.ev_class = c.oid AND d.refobjid <> c.oid) AS reads
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('v', 'm') AND n.nspname !~ '^(pg_|information_schema$)'
  AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')  -- An extension's
ORDER BY c.relispopulated, n.nspname, c.relname
LIMIT %(limit)s
