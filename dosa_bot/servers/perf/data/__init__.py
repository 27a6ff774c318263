"""Questions about the application's data: which tables bear on one, and running its SQL."""
