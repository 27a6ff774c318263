"""The connection to Redis, or to the same commands in this process when there is no `REDIS_URL`."""

from redis.asyncio import BlockingConnectionPool, Redis

from dosa_bot.errors import ConfigError
from dosa_bot.settings import Settings

# A blocking read must ask for less than this.
SOCKET_TIMEOUT_SECONDS = 3.0


def connect_redis(settings: Settings) -> Redis:
    """Replies are text. The caller closes it with `aclose()`."""
    if settings.redis_url is None:
        from fakeredis import FakeAsyncRedis, FakeServer

        return FakeAsyncRedis(server=FakeServer(), decode_responses=True, max_connections=10_000)
    try:
        # The default pool raises when its connections are all in use; this one waits.
        pool = BlockingConnectionPool.from_url(
            settings.redis_url.get_secret_value(),
            decode_responses=True,
            max_connections=100,
            timeout=SOCKET_TIMEOUT_SECONDS,
            socket_timeout=SOCKET_TIMEOUT_SECONDS,
            socket_connect_timeout=1,
        )
    except ValueError:
        problem = "write it as redis://host:6379/0 or rediss://user:password@host:6379/0."
        raise ConfigError(where="REDIS_URL", problem=problem) from None
    return Redis.from_pool(pool)
