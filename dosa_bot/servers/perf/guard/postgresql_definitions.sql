-- The SQL that runs unseen when these objects are used. $1 relations, $2 functions, $3 types.
-- A foreign partition has no such SQL to read, and gives NULL.
WITH RECURSIVE family AS (
    SELECT unnest($1::oid[]) AS oid
    UNION
    SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = family.oid
)
SELECT 'view ' || oid::regclass, pg_get_viewdef(oid) FROM pg_class WHERE oid = ANY ($1::oid[]) AND relkind = 'v'
UNION ALL
SELECT oid::regclass::text, NULL FROM family JOIN pg_class USING (oid) WHERE relkind = 'f'
UNION ALL
SELECT 'policy ' || polname, 'SELECT ' || pg_get_expr(polqual, polrelid)
FROM pg_policy WHERE polrelid = ANY ($1::oid[]) AND polqual IS NOT NULL AND polcmd IN ('r', '*')
UNION ALL
SELECT 'function ' || oid::regproc, pg_get_functiondef(oid) FROM pg_proc WHERE oid = ANY ($2::oid[]) AND prokind <> 'a'
UNION ALL
SELECT 'aggregate ' || aggfnoid, 'SELECT ' || step || '()'
FROM pg_aggregate,
     unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn, aggmfinalfn]) AS step
WHERE aggfnoid::oid = ANY ($2::oid[]) AND step::oid <> 0
UNION ALL
SELECT 'domain ' || contypid::regtype, 'SELECT ' || pg_get_expr(conbin, 0)
FROM pg_constraint WHERE contypid = ANY ($3::oid[]) AND conbin IS NOT NULL
UNION ALL
SELECT 'type ' || t.oid::regtype, 'SELECT NULL::' || part::regtype
FROM pg_type t,
     unnest(ARRAY[typbasetype, typelem]
            || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid)
            || ARRAY(SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))) AS part
WHERE t.oid = ANY ($3::oid[]) AND part >= 16384
