-- transaction id age
-- ko: 트랜잭션 ID 나이
SELECT datname AS database, age(datfrozenxid) AS transaction_age, mxid_age(datminmxid) AS multixact_age,
       CASE WHEN datname = current_database() THEN (
           SELECT coalesce(owner.oid, c.oid)::regclass::text
           FROM pg_class c
           LEFT JOIN pg_class owner ON owner.reltoastrelid = c.oid
           WHERE c.relkind IN ('r', 'm', 't')
           ORDER BY greatest(age(c.relfrozenxid), mxid_age(c.relminmxid)) >= %(wraparound_age)s DESC,
                    c.oid >= 16384 DESC, greatest(age(c.relfrozenxid), mxid_age(c.relminmxid)) DESC, c.relpages DESC
           LIMIT 1)
       END AS "table"
FROM pg_database
WHERE greatest(age(datfrozenxid), mxid_age(datminmxid)) >= %(wraparound_age)s
