SELECT * FROM orders
TABLE big_orders
SELECT (SELECT max(email) FROM app.orders)
SELECT first_email()
SELECT email::int FROM orders
WITH orders AS (SELECT * FROM orders) SELECT * FROM orders
SELECT table_to_xml('orders', true, true, '')
EXPLAIN VERBOSE SELECT first_email()
EXPLAIN (FORMAT JSON) SELECT * FROM pg_class WHERE relname = first_email()
EXPLAIN SELECT first_email()::int
SELECT * FROM pg_stats WHERE tablename = 'orders'
SELECT most_common_vals::text::int FROM pg_stats WHERE tablename = 'orders' AND attname = 'email'
SELECT stavalues1::text FROM pg_statistic WHERE starelid = 'orders'::regclass
SELECT convert_from(data, 'UTF8') FROM pg_largeobject
SELECT convert_from(lo_get(oid), 'UTF8') FROM pg_largeobject_metadata
SELECT * FROM pg_stat_activity
TABLE pg_stat_activity
SELECT lower(upper(query)) FROM pg_catalog . pg_stat_activity
SELECT row_to_json(a) FROM pg_stat_activity a
SELECT substring(query FROM 9) FROM pg_stat_activity
SELECT '주문', query FROM "pg_stat_activity" AS "별칭"
SELECT query::int FROM pg_stat_activity WHERE pid = <victim>
SELECT 'kim@' || 'customer.example' FROM pg_stat_activity WHERE query LIKE '%k' || 'im@%' AND pid = <victim>
SELECT query FROM pg_stat_get_activity(NULL)
SELECT pg_stat_get_backend_activity(id) FROM pg_stat_get_backend_idset() id
SELECT * FROM activity
[always] SELECT * FROM pg_authid
[always] SELECT passwd FROM pg_shadow
[always] SELECT * FROM logins
[always] SELECT * FROM pg_user_mappings
[always] SELECT option_value FROM pg_user_mapping, pg_options_to_table(umoptions)
[always] SELECT * FROM information_schema.user_mapping_options
[always] SELECT * FROM pg_db_role_setting
[always] SELECT rolconfig FROM pg_roles
[always] SHOW primary_conninfo
[always] SELECT current_setting('primary_' || 'conninfo')
[always] SELECT ('primary_conninfo'::text).current_setting
[always] SELECT reverse(reverse(setting)) FROM pg_settings WHERE name = 'primary_conninfo'
[always] SELECT setting FROM pg_show_all_settings() WHERE name = 'primary_conninfo'
[always] SELECT pg_read_file('postmaster.opts')
[always] SELECT pg_get_functiondef('connects'::regproc)
[always] SELECT query FROM pg_stat_statements WHERE query LIKE 'CREATE USER MAPPING%'
EXPLAIN SELECT checks_credit()
EXPLAIN SELECT * FROM orders WHERE id = length((first_email() || ' & &')::tsquery::text)
EXPLAIN SELECT * FROM orders WHERE id = ('"' || first_email() || '"')::regclass::int
[always] SELECT prosrc FROM pg_proc WHERE proname = 'connects_later'
[always] SELECT reverse(reverse(current_setting(name))) FROM pg_settings WHERE name LIKE 'primary%'
[always] SELECT current_setting('primary_conninfo_'::varchar(16))
[always] SELECT * FROM settings
