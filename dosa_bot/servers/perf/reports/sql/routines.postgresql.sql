-- Functions and procedures, without their source.
-- ko: 함수와 프로시저 (소스 제외)
SELECT p.oid::regprocedure AS routine,
       CASE p.prokind WHEN 'p' THEN 'procedure' WHEN 'a' THEN 'aggregate' ELSE 'function' END AS kind,
       pg_get_function_result(p.oid) AS returns, l.lanname AS language,
       CASE p.provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END AS volatility,
       CASE WHEN p.prosecdef THEN pg_get_userbyid(p.proowner) ELSE 'caller' END AS runs_as
FROM pg_proc p
JOIN pg_namespace n ON n.oid = p.pronamespace
JOIN pg_language l ON l.oid = p.prolang
WHERE n.nspname !~ '^(pg_|information_schema$)'
  AND p.oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')  -- An extension's
ORDER BY p.prosecdef DESC, n.nspname, p.proname
LIMIT %(limit)s
