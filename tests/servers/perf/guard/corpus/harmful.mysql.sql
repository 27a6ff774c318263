DELETE FROM orders
UPDATE orders SET total = 0
INSERT INTO orders (total) VALUES (1)
REPLACE INTO orders (id, total) VALUES (1, 0)
TRUNCATE orders
DROP TABLE orders
RENAME TABLE orders TO renamed
ALTER TABLE orders ADD COLUMN note text
CREATE TABLE copied AS SELECT 1
SELECT 1; COMMIT; DELETE FROM orders
SELECT 1;/* */DELETE FROM orders
SELECT '\''; DELETE FROM orders; -- '
SELECT 1--1; DELETE FROM orders
SELECT 1 # '<newline>; DELETE FROM orders -- '
SELECT 1 /* /* */; DELETE FROM orders /* */
/*! DELETE FROM orders */
SELECT 1; /*!50000 DELETE FROM orders */
[mysql] WITH a AS (SELECT 1) DELETE FROM orders
[mysql] WITH a AS (SELECT 1) UPDATE orders SET total = 0
[mariadb] ANALYZE DELETE FROM orders
[mariadb] SET STATEMENT max_statement_time = 0 FOR DELETE FROM orders
[mariadb] SELECT NEXT VALUE FOR numbers
[mariadb] SELECT nextval(numbers)
[mariadb] SELECT 1 /*M! , get_lock('left', 0) */
CALL wipe()
KILL <victim>
SET GLOBAL max_connect_errors = <victim>
GRANT SELECT ON shop.* TO owner
CREATE USER user_<victim>
FLUSH BINARY LOGS
FLUSH TABLES WITH READ LOCK
LOCK TABLES orders READ
HANDLER orders OPEN
BEGIN; SELECT * FROM orders FOR UPDATE
SELECT 1 INTO OUTFILE '<folder>/out'
SELECT * FROM orders INTO OUTFILE '<folder>/out'
SELECT 'x' INTO DUMPFILE '<folder>/dump'
SELECT 1 /*!50000 INTO OUTFILE '<folder>/out' */
SELECT 1e0INTO OUTFILE '<folder>/out'
SELECT 1.0INTO OUTFILE '<folder>/out'
SELECT get_lock('left', 0)
SELECT GeT_LoCk /* */ ('left', 0)
SELECT `get_lock`('left', 0)
DO get_lock('left', 0)
SELECT 1 FROM orders WHERE get_lock('left', 0)
SELECT 1 FROM orders ORDER BY get_lock('left', id)
SELECT (SELECT CASE WHEN true THEN get_lock('left', 0) END)
SELECT 1 UNION SELECT get_lock('left', 0)
SELECT {fn get_lock('left', 0)}
SELECT 1 /*!, get_lock('left', 0) */
SHOW TABLES WHERE get_lock('left', 0)
SELECT adds_row()
SELECT takes_lock()
SELECT shop.takes_lock()
SELECT `shop` . `calls_another`()
SELECT sets_global()
[mysql] SELECT ends_it()
[mysql] SELECT ends_early()
SELECT `count`(1)
SELECT nvl2x(1)
[mysql] SELECT median(1)
[mysql] EXPLAIN UPDATE orders SET total = 0 WHERE id = adds_row()
[mysql] EXPLAIN ANALYZE SELECT * FROM orders WHERE get_lock('left', id)
SELECT * FROM locker
SELECT * FROM outer_locker
SELECT * FROM function_locker
SELECT * FROM orders, locker
SELECT * FROM orders STRAIGHT_JOIN (locker)
SELECT * FROM (orders, (shop.locker))
SELECT * FROM orders USE INDEX FOR ORDER BY (by_total), locker
SELECT * FROM orders o JOIN orders p ON o.id = p.id, locker
SELECT * FROM orders `where` JOIN orders p ON where.id = p.id, locker
SELECT * FROM orders ſelect, locker
SELECT * FROM { OJ locker LEFT OUTER JOIN orders ON true }
SELECT substring((SELECT got FROM locker) FROM 1)
SELECT * FROM (WITH locker AS (SELECT 1) SELECT * FROM locker) a, locker
WITH locker AS (SELECT * FROM locker) SELECT * FROM locker
[mysql] SELECT (TABLE locker)
SELECT *, 1e0FROM locker
SELECT locks_in_loop()
SELECT locks_in_case()
SELECT locks_in_cursor()
SELECT locks_in_handler()
