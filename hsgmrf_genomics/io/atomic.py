"""Replace a file all at once, or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has ended without an error.

    The temporary path keeps the suffix, from which many writers choose the format.
    """
    target = Path(path)
    draft = target.with_name(f".hsgmrf-draft-{secrets.token_hex(6)}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    try:
        yield draft
        flush_to_disk(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    """Wait for the file's bytes, so that a full disk shows before anything is replaced."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())
