"""Shows an error as pytest and error trackers do, with the variables of its frames."""

import traceback
from pathlib import Path

import pytest

_TESTS = str(Path(__file__).parent)


def shown(use):
    """All that `use` raises, with the variables of every frame outside the tests."""
    with pytest.raises((Exception, KeyboardInterrupt, SystemExit)) as caught:
        use()
    texts, error = [], caught.value
    while error is not None:
        stack = traceback.TracebackException.from_exception(error, capture_locals=True).stack
        frames = [frame for frame in stack if not frame.filename.startswith(_TESTS)]
        texts += [repr(error), *traceback.StackSummary.from_list(frames).format()]
        error = error.__cause__ or error.__context__
    return "\n".join(texts)
