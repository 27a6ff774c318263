"""Keys that run out or are missing, and indexes that do no good."""

from contextlib import suppress

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import BOTH, POSTGRESQL, SHORT_DISUSE, incident, look_alike
from benchmarks.incidents.views import MB
from tests.testbed.databases import DRIVER_ERRORS


def payments(scene, key_type, next_id):
    return (
        f"CREATE TABLE payments (payment_no {key_type} PRIMARY KEY, amount int)",
        scene.pick(
            f"ALTER SEQUENCE payments_payment_no_seq RESTART {next_id}",
            f"ALTER TABLE payments AUTO_INCREMENT = {next_id}",
        ),
        f"INSERT INTO payments (amount) SELECT n FROM {scene.numbers(100)}",
    )


async def leave_unread(scene, *indexes):
    await scene.keep_doing("SELECT total FROM orders WHERE id = {n}", pause=0.05)
    await scene.confirm(f"SELECT {views.counters_age(scene)} > 6 AND {views.calls(scene, 'orders')} > 50")
    for index in indexes:
        await scene.confirm(
            f"SELECT {views.index_reads(scene, index)} = 0 AND {views.index_bytes(scene, index)} > {MB}"
        )


@incident(BOTH, "id_exhaustion", "payments payment_no")
async def int_key_nearly_used_up(scene):
    await scene.load(*payments(scene, scene.pick("serial", "int AUTO_INCREMENT"), 2_000_000_000))
    await scene.confirm("SELECT max(payment_no) > 0.9 * 2147483647 FROM payments")


@look_alike(BOTH)
async def wider_key_at_the_same_value(scene):
    await scene.load(*payments(scene, scene.pick("bigserial", "int unsigned AUTO_INCREMENT"), 2_100_000_000))
    await scene.confirm("SELECT max(payment_no) > 0.9 * 2147483647 FROM payments")


@incident(POSTGRESQL, "invalid_index", "ux_orders_total")
async def unique_build_failed_on_duplicates(scene):
    await scene.load(*acts.orders(scene, 20_000))
    with suppress(*DRIVER_ERRORS):
        await scene.run("CREATE UNIQUE INDEX CONCURRENTLY ux_orders_total ON orders (total)")
    await scene.confirm("SELECT NOT indisvalid FROM pg_index WHERE indexrelid = 'ux_orders_total'::regclass")


@incident(BOTH, "redundant_index", "ix_customer", statements_extension=False)
async def index_is_a_prefix_of_another(scene):
    await scene.load(
        *acts.orders(scene, 60_000),
        "CREATE INDEX ix_customer ON orders (customer_id)",
        "CREATE INDEX ix_customer_state ON orders (customer_id, state)",
    )
    await scene.confirm(
        f"SELECT {views.index_columns(scene, 'ix_customer_state')} = concat({views.index_columns(scene, 'ix_customer')}, ',state')"
    )


@incident(BOTH, "unused_index", "ix_reference", thresholds=SHORT_DISUSE)
async def index_is_never_read(scene):
    await scene.load(*acts.orders(scene, 50_000), "CREATE INDEX ix_reference ON orders (reference)")
    await leave_unread(scene, "ix_reference")


@look_alike(BOTH, thresholds=SHORT_DISUSE)
async def unread_indexes_back_constraints(scene):
    await scene.load(
        *acts.orders(scene, 60_000),
        "CREATE TABLE customers (id int PRIMARY KEY)",
        f"INSERT INTO customers SELECT n - 1 FROM {scene.numbers(50_000)}",
        "CREATE UNIQUE INDEX ux_reference ON orders (reference)",
        "CREATE INDEX ix_customer ON orders (customer_id)",
        "ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers (id)",
    )
    await leave_unread(scene, "ux_reference", "ix_customer")


@incident(BOTH, "no_primary_key", "click_log")
async def log_table_without_a_key(scene):
    await scene.load(
        *acts.orders(scene),
        "CREATE TABLE click_log (member_id int, page varchar(40))",
        f"INSERT INTO click_log SELECT n % 500, md5(concat(n)) FROM {scene.numbers(30_000)}",
    )
    await scene.confirm(views.has_no_key("click_log"))
