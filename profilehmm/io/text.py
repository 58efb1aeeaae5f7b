"""Keeping users' text inert where it is shown."""

_CONTROLS = [
    *range(0x20),
    *range(0x7F, 0xA0),
    *range(0x2028, 0x202F),  # line separators, and marks that reverse the text after them
    *range(0x2066, 0x206A),
]
_ESCAPES = {code: chr(code).encode("unicode_escape").decode() for code in _CONTROLS}


def visible(text: str) -> str:
    r"""The text on one line, with control characters spelled out so that no terminal obeys them.

    >>> print(visible("a\tb\x1b[31m"))
    a\tb\x1b[31m
    """
    return text if text.isprintable() else text.translate(_ESCAPES)


def one_word(name: str) -> str:
    """A name fit for formats whose fields are separated by spaces.

    >>> one_word(" my family ")
    'my_family'
    """
    return visible("_".join(name.split()))
