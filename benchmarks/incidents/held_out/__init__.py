"""The cases kept aside. Whoever writes or changes a rule should not read them first."""
