-- Exact sizes, with indexes and partitions. Behind an exclusive lock this fails, and the estimate stands.
WITH RECURSIVE family (root, member) AS (
    SELECT oid, oid FROM unnest(%(oids)s::oid[]) AS oid
    UNION SELECT root, inhrelid FROM pg_inherits JOIN family ON inhparent = member
)
SELECT root AS oid, sum(pg_total_relation_size(member)) AS bytes FROM family GROUP BY root
