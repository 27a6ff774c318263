-- A table with no kind is known and never offered: a partition, a foreign table or an extension's.
SELECT n.nspname, c.relname, quote_ident(n.nspname), quote_ident(c.relname),
       CASE WHEN c.relispartition OR c.oid IN (SELECT objid FROM pg_depend WHERE deptype = 'e') THEN NULL
            WHEN c.relkind IN ('r', 'p') THEN 'table' WHEN c.relkind = 'v' THEN 'view'
            WHEN c.relkind = 'm' THEN 'materialized view' END AS kind,
       d.description
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_description d ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)'
