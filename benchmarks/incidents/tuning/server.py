"""Restarts, settings, two causes at once, and an account that cannot see."""

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import BOTH, MYSQL, POSTGRESQL, Cause, blind, incident
from benchmarks.incidents.scene import DATABASE, PASSWORD
from benchmarks.incidents.tuning.schema import payments

CANCEL = "UPDATE orders SET state = 'void' WHERE id = 1"


@incident(BOTH, "recent_restart", "{server}", thresholds={"restart_seconds": 600})
async def server_just_came_back(scene):
    await scene.load(*acts.orders(scene))
    async with scene.stopped():
        pass
    await scene.confirm(f"SELECT {views.uptime(scene)} < 60")


@incident(POSTGRESQL, "risky_setting", "fsync", settings={"fsync": "off"})
async def fsync_left_off(scene):
    await scene.load(*acts.orders(scene))
    await scene.confirm("SELECT current_setting('fsync') = 'off'")


@incident(
    MYSQL, "risky_setting", "innodb_flush_log_at_trx_commit", settings={"innodb_flush_log_at_trx_commit": 0}
)
async def commits_are_not_flushed(scene):
    await scene.load(*acts.orders(scene))
    await scene.confirm("SELECT @@innodb_flush_log_at_trx_commit = 0")


@incident(BOTH, "lock_chain", "{holder}", also=Cause("id_exhaustion", "payments payment_no"))
async def lock_chain_and_a_key_running_out(scene):
    await scene.load(
        *acts.orders(scene), *payments(scene, scene.pick("serial", "int AUTO_INCREMENT"), 1_800_000_000)
    )
    await scene.confirm("SELECT max(payment_no) > 0.8 * 2147483647 FROM payments")
    await acts.hold(scene, "BEGIN", "SELECT * FROM orders WHERE id = 1 FOR UPDATE")
    await acts.queue(scene, CANCEL, CANCEL)


@blind(BOTH)
async def account_without_monitoring_rights(scene):
    await scene.load(*acts.orders(scene))
    await scene.admin.execute(
        *scene.pick(
            [f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'"],
            [f"CREATE USER guest IDENTIFIED BY '{PASSWORD}'", f"GRANT SELECT ON {DATABASE}.* TO guest"],
        )
    )
    scene.url = scene.url_of(scene.instance, "guest")
    holder = await acts.hold(scene, "BEGIN", CANCEL)
    await acts.queue(scene, CANCEL, CANCEL)
    await scene.confirm(
        scene.pick(
            f"SELECT state IS NULL FROM pg_stat_activity WHERE pid = {holder.id}",
            f"SELECT count(*) = 0 FROM performance_schema.processlist WHERE id = {holder.id}",
        ),
        await scene.connect(user="guest"),
    )
