"""What each `dosa` command does. `cli` imports one only when it is run."""
