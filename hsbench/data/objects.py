"""The posts of a JSON file: one object a line, or one value in all."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from hsbench.data import tweets
from hsbench.errors import Error

# Numbers stay as they were written, so that long ids keep every digit.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False).decode


def rows(lines: Iterator[str], source: str) -> Iterator[tuple[int, tweets.Record]]:
    """Each post, with its line or its place in the array."""
    place = 1
    try:
        for place, item in _items(lines, source):
            for record in tweets.records(item):
                yield place, record
    except Error:
        raise
    except (AttributeError, TypeError, ValueError):
        hint = 'Each post is a JSON object, such as {"text": "...", "label": 1}.'
        raise Error(f"Entry {place} of {source} is not a post.", hint) from None


def _items(lines: Iterator[str], source: str) -> Iterator[tuple[int, Any]]:
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    if (first := next(filled, None)) is None:
        return
    try:
        value = _parsed(*first, source)
    except Error:
        # Not a line on its own, so the start of a document.
        value = _parsed(first[0], first[1] + "".join(lines), source)
    if (second := next(filled, None)) is None:
        yield from enumerate(tweets.unwrap(value), 1)
        return
    for number, line in chain([first, second], filled):
        value = _parsed(number, line, source)
        yield from ((number, item) for item in (value if isinstance(value, list) else [value]))


def _parsed(line: int, text: str, source: str) -> Any:
    try:
        return _decode(text.rstrip())
    except (json.JSONDecodeError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        cause = f"Line {line} of {source} is not valid JSON: {getattr(error, 'msg', 'nested too deeply')}."
        raise Error(cause, "Mend or remove that line. The file holds one array, or one object a line.") from None
