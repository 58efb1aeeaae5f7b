"""Making users' text safe to print, and names fit for formats of space-separated words."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence, Set

from profilehmm.errors import InputWarning

_CONTROLS = [
    *range(0x20),
    *range(0x7F, 0xA0),
    *range(0x2028, 0x202F),  # line separators, and marks that reverse the text after them
    *range(0x2066, 0x206A),
]
_ESCAPES = {code: chr(code).encode("unicode_escape").decode() for code in _CONTROLS}
_MARKUP = re.compile(r"\n(#|//|\n)")  # or an empty name


def visible(text: str) -> str:
    r"""The text on one line, with control characters spelled out so that no terminal obeys them.

    >>> print(visible("a\tb\x1b[31m"))
    a\tb\x1b[31m
    """
    return text if text.isprintable() else text.translate(_ESCAPES)


def all_visible(texts: list[str]) -> list[str]:
    return texts if "".join(texts).isprintable() else list(map(visible, texts))


def described(text: str) -> str:
    """A description as HMMER shows it: with its tabs, and up to the Ctrl-A that NCBI puts in."""
    return "\t".join(map(visible, text.partition("\x01")[0].split("\t")))


def one_word(name: str) -> str:
    """A name fit for formats whose fields are separated by spaces.

    >>> one_word(" my family ")
    'my_family'
    """
    return visible("_".join(name.split()))


def one_words(names: Sequence[str]) -> list[str]:
    joined = "".join(names)
    return list(names if joined.isprintable() and " " not in joined else map(one_word, names))


def distinct_words(names: Sequence[str], earlier: Set[str] = frozenset()) -> list[str]:
    """`one_word` of each name, numbered if it is a repeat or among the `earlier` words.

    A name that starts as Stockholm's markup does gets a leading underscore.

    >>> distinct_words(["a b", "a_b", "#c"]), distinct_words(["a", "b"], {"a", "a_2"})
    (['a_b', 'a_b_2', '_#c'], ['a_3', 'b'])
    """
    words = one_words(names)
    if _MARKUP.search("\n".join(["", *words, ""])):
        words = [f"_{word}" if _MARKUP.match(f"\n{word}\n") else word for word in words]
    return numbered_repeats(words, earlier)


def numbered_repeats(names: Sequence[str], earlier: Set[str] = frozenset()) -> list[str]:
    """The names, with `_2`, `_3` and so on after those that repeat or are among the `earlier`."""
    words = list(names)
    taken, uses = set(words), dict[str, int]()
    if len(taken) == len(words) and not taken & earlier:
        return words
    for index, word in enumerate(words):
        uses[word] = uses.get(word, int(word in earlier)) + 1
        if uses[word] > 1:
            while (numbered := f"{word}_{uses[word]}") in taken or numbered in earlier:
                uses[word] += 1
            words[index] = numbered
            taken.add(numbered)
    return words


def distinct_names(names: Sequence[str], kind: str, earlier: set[str] | None = None) -> list[str]:
    """`distinct_words`, with a warning that counts the repeated names of this `kind`.

    For names that come in batches, give each call the same `earlier` set, which is added to.
    """
    earlier = set() if earlier is None else earlier
    if repeats := len(names) - len(set(names) - earlier):
        warnings.warn(
            f"{repeats:,} of {len(earlier) + len(names):,} {kind} names repeat an earlier one: "
            "where names must differ, they end in _2, _3 and so on",
            InputWarning,
            stacklevel=2,
        )
    words = distinct_words(names, earlier)
    earlier.update(words)
    return words
