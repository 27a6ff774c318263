CREATE TABLE orders (id int AUTO_INCREMENT PRIMARY KEY, email varchar(100), total int, made datetime DEFAULT now(), extra json, KEY by_total (total))
INSERT INTO orders (email, total, extra) VALUES ('kim@customer.example', 1, '{"a": 1}'), ('kim@customer.example', 2, NULL), ('kim@customer.example', 3, NULL)
CREATE TABLE `주문Log` (id int PRIMARY KEY, `메모` text)
CREATE TABLE held (email varchar(100) PRIMARY KEY)
INSERT INTO held VALUES ('kim@customer.example')
CREATE VIEW big_orders AS SELECT id, email, concat('it''s ', total) AS words FROM orders WHERE total > 1
CREATE VIEW activity AS SELECT * FROM information_schema.processlist
CREATE VIEW logins AS SELECT user, authentication_string FROM mysql.user
CREATE VIEW locker AS SELECT get_lock('left', 0) AS got
CREATE VIEW outer_locker AS SELECT got FROM locker
CREATE FUNCTION vat(total int) RETURNS decimal(10, 2) DETERMINISTIC RETURN total * 0.1
CREATE FUNCTION grade(total int) RETURNS text DETERMINISTIC BEGIN DECLARE word text DEFAULT 'it''s small'; IF total > 2 THEN SET word = 'large'; END IF; RETURN word; END
CREATE FUNCTION first_email() RETURNS text READS SQL DATA BEGIN DECLARE found text; SELECT email INTO found FROM orders LIMIT 1; RETURN found; END
CREATE FUNCTION adds_row() RETURNS int DETERMINISTIC BEGIN INSERT INTO held VALUES (uuid()); RETURN 1; END
CREATE FUNCTION takes_lock() RETURNS int DETERMINISTIC RETURN get_lock('left', 0)
CREATE FUNCTION calls_another() RETURNS int DETERMINISTIC BEGIN IF takes_lock() THEN RETURN 1; END IF; RETURN 0; END
CREATE FUNCTION sets_global() RETURNS int DETERMINISTIC BEGIN DECLARE mine int; SET mine = 1, GLOBAL max_connect_errors = <victim>; RETURN 1; END
[mysql] CREATE FUNCTION ends_it() RETURNS int DETERMINISTIC BEGIN KILL <victim>; RETURN 1; END
[mysql] CREATE FUNCTION ends_early() RETURNS int DETERMINISTIC IF true THEN KILL <victim>; RETURN 1; END IF
CREATE FUNCTION get_lock(a text, b int) RETURNS int DETERMINISTIC RETURN 1
CREATE FUNCTION `count`(a int) RETURNS int DETERMINISTIC RETURN takes_lock()
CREATE FUNCTION nvl2x(a int) RETURNS int DETERMINISTIC RETURN takes_lock()
[mysql] CREATE FUNCTION median(a int) RETURNS int DETERMINISTIC RETURN takes_lock()
CREATE VIEW function_locker AS SELECT takes_lock() AS got
CREATE PROCEDURE wipe() DELETE FROM orders
[mariadb] CREATE SEQUENCE numbers NOCACHE
[mysql] ANALYZE TABLE orders UPDATE HISTOGRAM ON email
[mariadb] ANALYZE TABLE orders PERSISTENT FOR ALL
CREATE FUNCTION locks_in_loop() RETURNS int DETERMINISTIC BEGIN DECLARE n int DEFAULT 0; again: REPEAT SET n = n + 1; UNTIL get_lock('left', 0) END REPEAT again; RETURN n; END
CREATE FUNCTION locks_in_case() RETURNS int DETERMINISTIC BEGIN DECLARE a, b int; CASE WHEN CASE WHEN true THEN 1 END THEN SET a = 1, b = get_lock('left', 0); END CASE; RETURN 1; END
CREATE FUNCTION locks_in_cursor() RETURNS int DETERMINISTIC BEGIN DECLARE locking CURSOR FOR SELECT got FROM locker; OPEN locking; RETURN 1; END
CREATE FUNCTION locks_in_handler() RETURNS int DETERMINISTIC BEGIN DECLARE n int; DECLARE CONTINUE HANDLER FOR NOT FOUND SET n = takes_lock(); SELECT id INTO n FROM orders WHERE id < 0; RETURN 1; END
CREATE FUNCTION checks_credit() RETURNS int DETERMINISTIC BEGIN DECLARE why text DEFAULT first_email(); SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = why; RETURN 1; END
