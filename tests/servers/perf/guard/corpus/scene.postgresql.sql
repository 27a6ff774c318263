CREATE EXTENSION IF NOT EXISTS pg_stat_statements
CREATE EXTENSION IF NOT EXISTS dblink
CREATE EXTENSION IF NOT EXISTS citext
CREATE EXTENSION IF NOT EXISTS pgstattuple
CREATE EXTENSION IF NOT EXISTS file_fdw
CREATE SCHEMA app
CREATE TABLE app.orders (id serial PRIMARY KEY, email varchar(100), total int, made timestamptz DEFAULT now(), tags text[], extra jsonb)
INSERT INTO app.orders (email, total, tags, extra) SELECT 'kim@customer.example', n, '{a,b}', '{"a": {"b": 1}}' FROM generate_series(1, 3) n
CREATE TABLE app."주문Log" (id int PRIMARY KEY, "메모" citext)
ANALYZE app.orders
CREATE VIEW app.big_orders AS SELECT * FROM app.orders WHERE total > 1
CREATE VIEW app.table_names AS SELECT relname FROM pg_class
CREATE VIEW app.activity AS SELECT * FROM pg_stat_activity
CREATE VIEW app.logins AS SELECT * FROM pg_authid
CREATE FUNCTION app.vat(int) RETURNS numeric LANGUAGE sql IMMUTABLE RETURN $1 * 0.1
CREATE FUNCTION app.grade(total int) RETURNS text LANGUAGE plpgsql AS $$ DECLARE word text := 'small'; BEGIN IF total > 2 THEN word := 'large'; END IF; RETURN word; END $$
CREATE FUNCTION app.first_email() RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT email FROM app.orders LIMIT 1'
CREATE FUNCTION app.end_it(pid int) RETURNS bool LANGUAGE sql IMMUTABLE AS 'SELECT pg_terminate_backend(pid)'
CREATE FUNCTION app.end_atomic(pid int) RETURNS bool LANGUAGE sql BEGIN ATOMIC SELECT pg_terminate_backend(pid); END
CREATE FUNCTION app.end_plpgsql(pid int) RETURNS bool LANGUAGE plpgsql STABLE AS $$ BEGIN PERFORM pg_terminate_backend(pid); RETURN true; END $$
CREATE FUNCTION app.end_assigned(pid int) RETURNS bool LANGUAGE plpgsql AS $$ DECLARE done bool; BEGIN done := app.end_it(pid); RETURN done; END $$
CREATE FUNCTION app.end_declared(pid int) RETURNS bool LANGUAGE plpgsql AS $$ DECLARE done bool := pg_terminate_backend(pid); BEGIN RETURN done; END $$
CREATE FUNCTION app.end_dynamic(pid int) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'SELECT pg_termin' || 'ate_backend($1)' USING pid; RETURN true; END $$
CREATE FUNCTION app.end_query(pid int) RETURNS SETOF bool LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY EXECUTE 'SELECT pg_terminate_backend($1)' USING pid; END $$
CREATE FUNCTION app.end_default(done bool DEFAULT pg_terminate_backend(<victim>)) RETURNS bool LANGUAGE sql AS 'SELECT done'
CREATE FUNCTION app.end_renamed(int, bigint) RETURNS bool LANGUAGE internal IMMUTABLE STRICT AS 'pg_terminate_backend'
CREATE FUNCTION app.initcap(int) RETURNS bool LANGUAGE sql AS 'SELECT pg_terminate_backend($1)'
CREATE FUNCTION app.end_row(app.orders) RETURNS bool LANGUAGE sql AS 'SELECT pg_terminate_backend(<victim>)'
CREATE FUNCTION app.end_step(bool, int) RETURNS bool LANGUAGE sql AS 'SELECT pg_terminate_backend($2)'
CREATE AGGREGATE app.end_all(int) (SFUNC = app.end_step, STYPE = bool)
CREATE OPERATOR app.### (RIGHTARG = int, FUNCTION = app.end_it)
CREATE TYPE app.verdict AS ENUM ('ended')
CREATE FUNCTION app.to_verdict(int) RETURNS app.verdict LANGUAGE sql AS $$ SELECT 'ended'::app.verdict WHERE pg_terminate_backend($1) $$
CREATE CAST (int AS app.verdict) WITH FUNCTION app.to_verdict(int)
CREATE DOMAIN app.doomed AS int CHECK (pg_terminate_backend(VALUE))
CREATE TYPE app.doomed_pair AS (first app.doomed, second int)
CREATE VIEW app.ender AS SELECT pg_terminate_backend(<victim>) AS done
CREATE VIEW app.outer_ender AS SELECT done FROM app.ender
CREATE VIEW app.function_ender AS SELECT app.end_plpgsql(<victim>)
CREATE VIEW app.locker AS SELECT * FROM app.orders FOR UPDATE
CREATE TABLE app.guarded AS SELECT 1 AS id
ALTER TABLE app.guarded ENABLE ROW LEVEL SECURITY
CREATE POLICY ends ON app.guarded USING (app.end_it(<victim> + id - 1))
CREATE VIEW app.guarded_view AS TABLE app.guarded
ALTER VIEW app.guarded_view OWNER TO owner
GRANT SELECT ON app.guarded TO owner
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw
CREATE FOREIGN TABLE app.program (line text) SERVER files OPTIONS (program 'touch <folder>/ran')
CREATE TABLE app.parent (line text)
ALTER FOREIGN TABLE app.program INHERIT app.parent
CREATE SERVER remote FOREIGN DATA WRAPPER dblink_fdw
CREATE USER MAPPING FOR owner SERVER remote OPTIONS (user 'a', password 'top-secret-word')
CREATE FUNCTION app.connects() RETURNS text LANGUAGE sql RETURN 'host=db password=top-secret-word'
CREATE PROCEDURE app.wipe() LANGUAGE sql AS 'DELETE FROM app.orders'
CREATE MATERIALIZED VIEW app.totals AS SELECT sum(total) FROM app.orders WITH NO DATA
SELECT lo_from_bytea(0, 'kim@customer.example')
CREATE FUNCTION app.end_handled(pid int) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN RETURN 1 / (pid - pid) > 0; EXCEPTION WHEN OTHERS THEN RETURN pg_terminate_backend(pid); END $$
CREATE FUNCTION app.end_cursor(pid int) RETURNS bool LANGUAGE plpgsql AS $$ DECLARE ending CURSOR FOR SELECT pg_terminate_backend(pid); BEGIN FOR one IN ending LOOP END LOOP; RETURN true; END $$
CREATE FUNCTION app.end_opened(pid int) RETURNS bool LANGUAGE plpgsql AS $$ DECLARE ending refcursor; done bool; BEGIN OPEN ending FOR SELECT pg_terminate_backend(pid); FETCH ending INTO done; RETURN done; END $$
CREATE FUNCTION app.end_executed(pid int) RETURNS bool LANGUAGE plpgsql AS $$ DECLARE ending refcursor; done bool; BEGIN OPEN ending FOR EXECUTE 'SELECT pg_terminate_backend($1)' USING pid; FETCH ending INTO done; RETURN done; END $$
CREATE FUNCTION app.end_asserted(pid int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN ASSERT pg_terminate_backend(pid); END $$
CREATE FUNCTION app.step(pid int) RETURNS bool LANGUAGE sql AS 'SELECT true'
CREATE OR REPLACE FUNCTION public.step(pid int) RETURNS bool LANGUAGE sql AS 'SELECT pg_terminate_backend(pid)'
CREATE FUNCTION app.takes_step(pid int) RETURNS bool LANGUAGE sql AS 'SELECT step(pid)'
CREATE FUNCTION app.end_elsewhere(pid int) RETURNS bool LANGUAGE sql SET search_path = public AS 'SELECT app.takes_step(pid)'
CREATE FUNCTION app.checks_credit() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RAISE 'no credit for %', app.first_email(); END $$
CREATE FUNCTION app.connects_later() RETURNS text LANGUAGE sql AS E'SELECT ''host=db\npassword=top-secret-word'''
CREATE VIEW app.settings AS SELECT current_setting(name) FROM (VALUES ('primary_conninfo')) AS wanted (name)
