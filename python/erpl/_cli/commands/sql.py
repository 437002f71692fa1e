"""To be written."""


def add_arguments(parser): ...


def run(args): ...
