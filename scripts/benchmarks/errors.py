"""Checks that a reply is right, since a fast wrong answer must not count."""

from collections.abc import Iterable


class BenchError(Exception):
    """A row could not be measured."""


def check_reply(text: str, *, has: Iterable[str], hides: Iterable[str] = ()) -> None:
    if missing := [part for part in has if part not in text]:
        raise BenchError(f"the reply lacks {missing[:5]}:\n{text[:4000]}")
    if leaked := [secret for secret in hides if secret in text]:
        raise BenchError(f"the reply shows the secrets {leaked[:5]}:\n{text[:4000]}")
