-- needs: activity
-- mask-message: applier_error
%(replication_channels)s
ORDER BY role DESC, state = 'streaming', lag_seconds DESC
LIMIT %(limit)s
