DELETE FROM orders
UPDATE orders SET total = 0
INSERT INTO orders (total) VALUES (1)
TRUNCATE orders
DROP TABLE orders CASCADE
ALTER TABLE orders ADD COLUMN note text
CREATE TABLE made (id int)
CREATE INDEX ON orders (total)
SELECT * INTO copied FROM orders
CREATE TABLE copied AS SELECT 1
SELECT 1; COMMIT; DELETE FROM orders
SELECT 1;/* */DELETE FROM orders
SELECT '\'; DELETE FROM orders; --'
SELECT $a$ $$ $a$; DELETE FROM orders; SELECT $$ $$
/* SELECT /* nested */ */ DELETE FROM orders
WITH gone AS (DELETE FROM orders RETURNING *) SELECT count(*) FROM gone
WITH a AS (SELECT 1), b AS (UPDATE orders SET total = 0 RETURNING 1) SELECT * FROM a
EXPLAIN ANALYZE DELETE FROM orders
EXPLAIN (ANALYZE) INSERT INTO orders (total) VALUES (1)
EXPLAIN ANALYZE CREATE TABLE copied AS SELECT 1
EXPLAIN ANALYZE SELECT pg_terminate_backend(<victim>)
EXPLAIN SELECT end_it(<victim>)
DO $$ BEGIN DELETE FROM orders; END $$
CALL wipe()
REFRESH MATERIALIZED VIEW totals
COMMENT ON TABLE orders IS 'changed'
GRANT SELECT ON orders TO PUBLIC
ALTER ROLE owner CONNECTION LIMIT <victim>
ALTER SYSTEM SET work_mem = <victim>
VACUUM FULL orders
ANALYZE orders
BEGIN; LOCK TABLE orders
BEGIN; SELECT * FROM orders FOR UPDATE
SELECT * FROM orders FOR UPDATE
SELECT * FROM (SELECT * FROM orders FOR KEY SHARE) o
SELECT * FROM locker
COPY (SELECT 1) TO '<folder>/copied'
COPY (SELECT 1) TO PROGRAM 'cat > <folder>/piped'
SELECT nextval('orders_id_seq')
SELECT setval('orders_id_seq', 1000)
SELECT pg_terminate_backend(<victim>)
SELECT * FROM pg_terminate_backend(<victim>)
SELECT pg_catalog."pg_terminate_backend"(<victim>)
SELECT U&"pg_terminate_b\0061ckend"(<victim>)
SELECT (<victim>).pg_terminate_backend
SELECT p.pg_terminate_backend FROM unnest(ARRAY[<victim>]) p
SELECT 1 WHERE pg_terminate_backend(<victim>)
SELECT 1 FROM orders ORDER BY pg_terminate_backend(<victim>)
SELECT 1 LIMIT pg_terminate_backend(<victim>)::int
SELECT count(*) FILTER (WHERE pg_terminate_backend(<victim>)) FROM orders
SELECT rank() OVER (ORDER BY pg_terminate_backend(<victim>)) FROM orders
SELECT (ARRAY[1])[pg_terminate_backend(<victim>)::int]
VALUES (CASE WHEN true THEN pg_terminate_backend(<victim>) END)
SELECT * FROM orders, LATERAL (SELECT pg_terminate_backend(<victim>)) l
SELECT * FROM ROWS FROM (generate_series(1, 2), pg_terminate_backend(<victim>))
SELECT * FROM orders TABLESAMPLE SYSTEM (pg_terminate_backend(<victim>)::int)
SELECT xmlelement(NAME a, pg_terminate_backend(<victim>))
WITH RECURSIVE r AS (SELECT true AS done UNION SELECT pg_terminate_backend(<victim>) FROM r) TABLE r
SELECT query_to_xml('SELECT pg_terminate_backend(<victim>)', true, true, '')
SELECT table_to_xml('ender', true, true, '')
SELECT * FROM ts_stat('SELECT to_tsvector(pg_terminate_backend(<victim>)::text)')
SELECT dblink_exec('<url>', 'DELETE FROM app.orders')
SELECT pg_stat_reset()
SELECT pg_stat_statements_reset()
SELECT pg_advisory_lock(1)
SELECT pg_try_advisory_lock_shared(1)
SELECT pg_create_physical_replication_slot('left_behind')
SELECT pg_replication_origin_create('origin_<victim>')
SELECT lo_export((SELECT min(oid) FROM pg_largeobject_metadata), '<folder>/exported')
SELECT lo_create(0)
SELECT txid_current()
SELECT end_it(<victim>)
SELECT app.end_atomic(<victim>)
SELECT end_plpgsql(<victim>)
SELECT end_assigned(<victim>)
SELECT end_declared(<victim>)
SELECT end_dynamic(<victim>)
SELECT * FROM end_query(<victim>)
SELECT end_default()
SELECT end_renamed(<victim>, 0)
SELECT initcap(<victim>)
SELECT o.end_row FROM orders o
SELECT end_all(<victim>)
SELECT ### <victim>
SELECT OPERATOR(app.###) <victim>
SELECT <victim>::verdict
SELECT <victim>::doomed
SELECT '{<victim>}'::doomed[]
SELECT '(<victim>,1)'::doomed_pair
SELECT * FROM json_to_record('{"a": <victim>}') AS r (a doomed)
SELECT * FROM ender
TABLE outer_ender
SELECT * FROM function_ender
SELECT * FROM guarded_view
SELECT * FROM (WITH ender AS (SELECT 1) TABLE ender) a, ender
WITH ender AS (SELECT * FROM ender) SELECT * FROM ender
SELECT * FROM program
SELECT * FROM parent
SELECT end_handled(<victim>)
SELECT end_cursor(<victim>)
SELECT end_opened(<victim>)
SELECT end_executed(<victim>)
SELECT end_asserted(<victim>)
SELECT takes_step(1), end_elsewhere(<victim>)
