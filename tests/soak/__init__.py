"""The soak run, `make soak`: all that a long-lived process does with erpl, at once and for a long time."""
