"""One module per command. Each has `run(settings, ...) -> int`, which gives the exit status."""
