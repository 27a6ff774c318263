-- What a statement's names mean on this server, under the account's own search_path.
-- $1 relations, $2 functions, $3 fields that could be calls, $4 operators, $5 types, $6 masked catalogues.
-- $7 are the names that the server's own functions may have, which need no row.
-- Objects from 16384 on are not the server's own.
WITH relation AS (
    SELECT given, c.oid, c.relname, c.relkind, c.relnamespace, c.relrowsecurity OR c.relhassubclass AS hides
    FROM pg_catalog.unnest($1::pg_catalog.text[]) AS given
    JOIN pg_catalog.pg_class c ON c.oid = pg_catalog.to_regclass(given)::pg_catalog.oid
), type AS (
    SELECT pg_catalog.to_regtype(given)::pg_catalog.oid AS oid
    FROM pg_catalog.unnest($5::pg_catalog.text[]) AS given
), routine AS (
    SELECT 'function' AS how, oid FROM pg_catalog.pg_proc WHERE proname = ANY ($2::pg_catalog.name[])
    UNION ALL
    SELECT 'field', oid FROM pg_catalog.pg_proc
    WHERE proname = ANY ($3::pg_catalog.name[]) AND pronargs > 0::pg_catalog.int2
      AND pronargs - pronargdefaults <= 1::pg_catalog.int2 AND pg_catalog.pg_function_is_visible(oid)
    UNION ALL
    SELECT 'operator', oprcode::pg_catalog.oid FROM pg_catalog.pg_operator
    WHERE oid >= '16384' AND oprname = ANY ($4::pg_catalog.name[])
    UNION ALL
    SELECT 'cast', castfunc FROM pg_catalog.pg_cast
    WHERE oid >= '16384' AND castfunc <> '0'
      AND (castcontext <> 'e' OR casttarget = ANY ('{114,3802}') OR casttarget = ANY (ARRAY(TABLE type)))
)
SELECT 'relation' AS how, given, oid, relname AS name, relnamespace::pg_catalog.regnamespace::pg_catalog.text AS schema,
       relkind::pg_catalog.text AS kind, hides AS flag,
       CASE WHEN relkind = 'v' AND oid >= '16384' THEN
           (SELECT e.extname FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_extension e ON e.oid = d.refobjid
            WHERE d.classid = '1259' AND d.objid = relation.oid AND d.deptype = 'e')
       END AS extension,
       CASE WHEN relname = ANY ($6::pg_catalog.name[]) THEN
           (SELECT pg_catalog.json_agg(attname ORDER BY attnum) FROM pg_catalog.pg_attribute
            WHERE attrelid = relation.oid AND attnum > 0::pg_catalog.int2)
       END AS columns
FROM relation
UNION ALL
SELECT how, NULL, p.oid, p.proname, (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = p.pronamespace)::pg_catalog.text,
       p.provolatile::pg_catalog.text, pg_catalog.pg_function_is_visible(p.oid),
       CASE WHEN p.oid >= '16384' THEN
           (SELECT e.extname FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_extension e ON e.oid = d.refobjid
            WHERE d.classid = '1255' AND d.objid = p.oid AND d.deptype = 'e')
       END, NULL
FROM routine, LATERAL (SELECT * FROM pg_catalog.pg_proc WHERE oid = routine.oid OFFSET 0) p
WHERE p.oid >= '16384' OR p.proname <> ALL ($7::pg_catalog.name[])
UNION ALL
SELECT 'type', NULL, oid, NULL, NULL, NULL, NULL, NULL, NULL FROM type WHERE oid >= '16384'
