"""The errors that users are meant to see."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class GhostError(Exception):
    """A problem that the user can fix. Its message names the cause and the remedy."""


def is_full_disk(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def reported() -> Iterator[None]:
    """End the process on an expected error, with its message and no traceback."""
    try:
        yield
    except GhostError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        if is_full_disk(error):
            sys.exit("error: The disk is full. Free space and run again; finished work is kept.")
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("Stopped. Finished work is kept: run again to resume.", file=sys.stderr)
        sys.exit(130)
