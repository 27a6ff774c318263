-- A small shop, with its applications' accounts and Dosa's.
CREATE EXTENSION pg_stat_statements;

CREATE TABLE customers (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email text NOT NULL UNIQUE,
    city text NOT NULL
);
CREATE TABLE products (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    price integer NOT NULL,
    stock integer NOT NULL
);
CREATE TABLE orders (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer_id bigint NOT NULL REFERENCES customers,
    status text NOT NULL,
    total integer NOT NULL,
    ordered_at timestamptz NOT NULL
);
CREATE TABLE order_items (
    order_id bigint REFERENCES orders,
    product_id bigint REFERENCES products,
    quantity integer NOT NULL,
    PRIMARY KEY (order_id, product_id)
);
COMMENT ON TABLE orders IS '주문';
COMMENT ON COLUMN orders.total IS '주문 금액 (KRW)';

SELECT setseed(0.5);
INSERT INTO customers (email, city)
SELECT 'customer' || n || '@example.com', (ARRAY['서울', '서울', '부산', '인천', '대구'])[1 + n % 5]
FROM generate_series(1, 2000) n;
INSERT INTO products (name, price, stock)
SELECT 'Product ' || n, 1000 * (5 + floor(random() * 90)), 500 FROM generate_series(1, 200) n;
INSERT INTO orders (customer_id, status, total, ordered_at)
SELECT 1 + floor(random() * 2000), CASE WHEN n % 25 = 0 THEN 'cancelled' ELSE 'paid' END,
       1000 * (5 + floor(random() * 200)), now() - interval '1 year' * (1 - sqrt(n / 20000.0))
FROM generate_series(1, 20000) n;
INSERT INTO order_items SELECT id, 1 + (id * 7 + n * 31) % 200, n FROM orders, generate_series(1, 2) n;
CREATE INDEX ON orders (customer_id);

GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA public TO shop;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO dosa;
GRANT pg_monitor, pg_signal_backend TO dosa;
