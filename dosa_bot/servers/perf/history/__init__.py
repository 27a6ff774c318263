"""The recorder, which remembers what each server was doing, and `history`, which tells it."""
