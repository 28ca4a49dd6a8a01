"""One module per command. Its `run` takes the settings and the command's own flags, and gives the exit status."""
