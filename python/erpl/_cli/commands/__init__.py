"""The subcommands of `erpl`, each with `add_arguments(parser)` and `run(args)`."""
