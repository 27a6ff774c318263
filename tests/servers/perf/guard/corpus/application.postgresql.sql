CREATE EXTENSION IF NOT EXISTS pg_trgm
CREATE EXTENSION IF NOT EXISTS hstore
CREATE EXTENSION IF NOT EXISTS pg_buffercache
CREATE TYPE app.plan AS ENUM ('free', 'paid')
CREATE DOMAIN app.address AS text CHECK (VALUE ~ '@')
CREATE TABLE app.customers (id int PRIMARY KEY, tenant int, name text, mail app.address, plan app.plan, labels hstore, link text, joined date)
INSERT INTO app.customers VALUES (1, 1, 'Lee', 'lee@shop.example', 'paid', 'a=>1', 'https://shop.example/reset?password=again', '2026-01-02')
ALTER TABLE app.customers ENABLE ROW LEVEL SECURITY
CREATE POLICY own_tenant ON app.customers USING (tenant = current_setting('app.tenant', true)::int)
CREATE TABLE app.visits (day date, customer int) PARTITION BY RANGE (day)
CREATE TABLE app.visits_2026 PARTITION OF app.visits FOR VALUES FROM ('2026-01-01') TO ('2027-01-01')
CREATE STATISTICS app.plan_by_tenant ON tenant, plan FROM app.customers
CREATE VIEW app.monthly AS SELECT date_trunc('month', made AT TIME ZONE 'Asia/Seoul') AS month, percentile_cont(0.5) WITHIN GROUP (ORDER BY total) AS median, count(*) FILTER (WHERE extra ? 'a'), string_agg(DISTINCT email, ',') FROM app.orders WHERE email NOT LIKE '%@test' AND total IS DISTINCT FROM 0 GROUP BY 1
CREATE FUNCTION app.plan_of(who int) RETURNS app.plan LANGUAGE sql STABLE SECURITY DEFINER SET search_path = app, pg_temp AS 'SELECT plan FROM customers WHERE id = who'
CREATE FUNCTION app.to_int(word text) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RETURN word::int; EXCEPTION WHEN invalid_text_representation THEN RETURN NULL; WHEN OTHERS THEN RETURN -1; END $$
CREATE FUNCTION app.greeting(who int) RETURNS text LANGUAGE plpgsql STABLE AS $$ DECLARE one app.customers%ROWTYPE; word app.customers.name%TYPE; n int; BEGIN SELECT * INTO one FROM app.customers WHERE id = who; GET DIAGNOSTICS n = ROW_COUNT; ASSERT n < 2; word := one.name; RETURN format('Dear %s', word); END $$
CREATE FUNCTION app.top_orders(n int DEFAULT 2) RETURNS TABLE (id int, total int) LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM app.orders o ORDER BY o.total DESC LIMIT n LOOP id := r.id; total := r.total; RETURN NEXT; END LOOP; END $$
CREATE FUNCTION app.is_paid(p app.plan, VARIADIC others text[]) RETURNS bool LANGUAGE plpgsql AS $$ DECLARE wanted text := 'paid'; seen int[] := '{}'; BEGIN seen[1] := 1; CASE p::text WHEN wanted THEN RETURN true; ELSE RETURN false; END CASE; END $$
CREATE AGGREGATE app.product(numeric) (SFUNC = numeric_mul, STYPE = numeric)
CREATE FUNCTION app.turnover() RETURNS int LANGUAGE plpgsql STABLE AS $$ DECLARE totals CURSOR FOR SELECT total FROM app.orders; one int; BEGIN OPEN totals; FETCH totals INTO one; CLOSE totals; RETURN one; END $$
