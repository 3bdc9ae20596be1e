"""The posts of a JSON file: one object a line, or one value in all."""

import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from hsbench import limits
from hsbench.errors import Error
from hsbench.readers import tweets
from hsbench.readers.columns import USUAL_NAMES, plain

# Numbers stay as they were written, so that long ids keep every digit.
_decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_FILLED = re.compile(r"\S")
_RARE = 0.05
_MANY_KEYS = 200


def rows(lines: Iterator[str], source: str) -> Iterator[tuple[int, tweets.Record]]:
    """Each post, with its line or its place in the array."""
    place = 1
    try:
        for place, item in _items(lines, source):
            for record in tweets.records(item):
                yield place, record
    except Error:
        raise
    except (AttributeError, RecursionError, TypeError, ValueError):
        hint = 'Each post is a JSON object, such as {"text": "...", "label": 1}.'
        raise Error(f"Entry {place} of {source} is not a post.", hint) from None


def without_rare_keys(records: list[tweets.Record], wanted: Collection[str]) -> list[tweets.Record]:
    """Where there are very many rare keys, such as one for each annotator, they stay JSON in their object's column.

    A column for each would cost the square of the file's size.
    """
    uses = Counter(chain.from_iterable(records))
    rare = {key for key, count in uses.items() if count < _RARE * len(records)}
    rare -= {key for key in rare if plain(key) in USUAL_NAMES or plain(key) in wanted}
    if len(rare) <= _MANY_KEYS:
        return records
    kept = []
    for record in records:
        folded: dict[str, tweets.Record] = {}
        for key in filter(rare.__contains__, record):
            parent, dot, own = key.partition(".")
            folded.setdefault(parent if dot and parent not in uses else "other_keys", {})[own or key] = record[key]
        common = {key: value for key, value in record.items() if key not in rare}
        kept.append(common | {name: json.dumps(each, ensure_ascii=False) for name, each in folded.items()})
    return kept


def _items(lines: Iterator[str], source: str) -> Iterator[tuple[int, Any]]:
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    if (first := next(filled, None)) is None:
        return
    try:
        value = _parsed(*first, source)
    except Error:
        # Not a line on its own, so the start of a document, or of several that were saved one after another.
        documents = _documents(first[0], _whole(chain([first[1]], lines), source), source)
        yield from enumerate(chain.from_iterable(map(tweets.unwrap, documents)), 1)
        return
    if (second := next(filled, None)) is None:
        yield from enumerate(tweets.unwrap(value), 1)
        return
    for number, line in chain([first, second], filled):
        value = _parsed(number, line, source)
        yield from ((number, item) for item in (value if isinstance(value, list) else [value]))


def _documents(line: int, text: str, source: str) -> Iterator[Any]:
    end = 0
    while start := _FILLED.search(text, end):
        try:
            value, end = _decoder.raw_decode(text, start.start())
        except (json.JSONDecodeError, RecursionError) as error:
            raise _invalid(error, line, source) from None
        yield value


def _whole(lines: Iterator[str], source: str) -> str:
    document = io.StringIO()
    for line in lines:
        if document.write(line) and document.tell() > limits.JSON_CHARACTERS:
            cause = f"{source} is one JSON value past the limit of {limits.JSON_CHARACTERS:,} characters."
            raise Error(cause, "Save it as JSON Lines, with an object a line.")
    return document.getvalue()


def _parsed(line: int, text: str, source: str) -> Any:
    try:
        return _decoder.decode(text.rstrip())
    except (json.JSONDecodeError, RecursionError) as error:
        raise _invalid(error, line, source) from None


def _invalid(error: Exception, line: int, source: str) -> Error:
    line += getattr(error, "lineno", 1) - 1
    cause = f"Line {line} of {source} is not valid JSON: {getattr(error, 'msg', 'nested too deeply')}."
    return Error(cause, "Mend or remove that line. The file holds one array, or one object a line.")
