"""Real servers for the tests and benchmarks."""
