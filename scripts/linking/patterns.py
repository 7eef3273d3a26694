"""Linker patterns for a set of functions, loose enough to fit the next build too.

A Rust symbol holds hashes and offsets that change with the compiler and every library. So a
pattern has only its names, and no more of them than it takes to keep out most unused code.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

Names = tuple[str, ...]

# The unused code that a pattern may bring along for each used function. More makes the list
# shorter and longer-lived, and the memory larger.
SLACK_BYTES = 1000
# In the v0 mangling: a hash, an offset, a lifetime or a constant; a name's length; any other tag.
PART = re.compile(r"[sBL][0-9a-zA-Z]*_|K[a-z]n?[0-9a-f]*_|([1-9]\d*)_?|.")


@dataclass(frozen=True)
class Function:
    symbol: str
    size: int


def names_in(symbol: str) -> Names:
    """Each with its length in front, as in the symbol."""
    names, at = [], len("_R")
    symbol = symbol.partition(".")[0]
    while part := PART.match(symbol, at):
        at = part.end() + int(part[1] or 0)
        if part[1]:
            names.append(symbol[part.start() : at])
    return tuple(names)


class Layout:
    def __init__(self, functions: Iterable[Function]) -> None:
        self._names = {function: names_in(function.symbol) for function in functions}
        self._unplaced: defaultdict[str, set[Function]] = defaultdict(set)
        for function, names in self._names.items():
            for name in names:
                self._unplaced[name].add(function)
        self.placed_bytes = 0

    def place(self, symbols: set[str]) -> list[str]:
        """The patterns for those of these functions that no earlier pattern matches."""
        used = {function for function in self._names if function.symbol in symbols}
        patterns = []
        for function in sorted(used, key=self._names.__getitem__):
            names = self._names[function]
            if not names or function not in self._unplaced[names[0]]:
                continue
            for count in range(1, len(names) + 1):
                matched = self._matching(names[:count])
                if sum(each.size for each in matched - used) <= SLACK_BYTES * len(matched & used):
                    break
            self._take(matched)
            patterns.append(f".text*{'*'.join(names[:count])}*")
        return patterns

    def _matching(self, wanted: Names) -> set[Function]:
        def has_in_order(function: Function) -> bool:
            rest = iter(self._names[function])
            return all(name in rest for name in wanted)

        have_all = set.intersection(*(self._unplaced[name] for name in wanted))
        return set(filter(has_in_order, have_all))

    def _take(self, functions: set[Function]) -> None:
        for function in functions:
            self.placed_bytes += function.size
            for name in self._names[function]:
                self._unplaced[name].discard(function)
