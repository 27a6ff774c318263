"""The cases that the rules may be fitted to."""
