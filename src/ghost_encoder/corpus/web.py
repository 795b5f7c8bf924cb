"""Asking a web service politely: paced, retried a few times, and never twice for one answer."""

import hashlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ghost_encoder import files
from ghost_encoder.errors import GhostError

USER_AGENT = "ghost-in-the-encoder"


class TransientError(Exception):
    """A failure that may pass. Its message is ours, never a server's, which might echo a key."""

    def __init__(self, cause: str, *, retry_after: str = "") -> None:
        super().__init__(cause)
        self.seconds = float(retry_after) if retry_after.isdecimal() else 0.0


@dataclass(frozen=True)
class Pace:
    """How hard a service is pressed.

    Attributes:
        interval: The least seconds between two requests.
        attempts: How often one request is tried.
        backoff: Seconds before the first retry. Each later one waits twice as long.
        longest_wait: A service that asks for a longer pause, in seconds, stops the run.
        timeout: Seconds of silence after which a request to Genius is given up.
    """

    interval: float = 0.5
    attempts: int = 6
    backoff: float = 2.0
    longest_wait: float = 300.0
    timeout: int = 20


class Service:
    """One service's answers, each stored on disk as soon as it is known to be good."""

    def __init__(self, name: str, cache: Path, pace: Pace) -> None:
        self._name = name
        self._cache = cache
        self._pace = pace
        self._not_before = 0.0

    def answer(self, question: str, ask: Callable[[], Any]) -> Any:
        """The stored answer to a question, or else what `ask` returns, which must suit JSON."""
        digest = hashlib.sha256(question.encode()).hexdigest()[:32]
        path = self._cache / self._name.lower() / f"{digest}.json"
        if path.exists():
            try:
                return files.read_json(path)["answer"]
            except (ValueError, KeyError):
                path.unlink()  # A power cut can leave a file empty, even after an atomic write.
        answer = self._insist(ask)
        files.write_json(path, {"question": question, "answer": answer})
        return answer

    def _insist(self, ask: Callable[[], Any]) -> Any:
        pace = self._pace
        for attempt in range(pace.attempts):
            time.sleep(max(self._not_before - time.monotonic(), 0))
            wait = pace.interval
            try:
                return ask()
            except TransientError as error:
                cause, wait = error, max(wait, pace.backoff * 2**attempt, error.seconds)
                if error.seconds > pace.longest_wait:
                    break
            finally:
                self._not_before = time.monotonic() + wait
        raise GhostError(
            f"{self._name} is not answering ({cause}). Run again later: finished work is kept."
        )


def check_status(status: int, *, retry_after: str = "") -> None:
    """Raise for an HTTP status that is worth another try."""
    if status in (408, 429) or status >= 500:
        raise TransientError(f"HTTP {status}", retry_after=retry_after)


def environment_key(name: str, *, page: str) -> str:
    key = os.environ.get(name, "").strip()
    if not key:
        raise GhostError(f"{name} is not set. Get a key at {page} and export it.")
    if not (key.isascii() and key.isprintable()):
        raise GhostError(f"{name} holds a character that no key has. Copy it again from {page}.")
    return key
