"""Reports: one SQL file each, with variants by engine and version."""
