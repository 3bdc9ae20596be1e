"""Finding the known columns of a user's table. A guess must fit its content, and have no rival."""

import re
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from hsbench.errors import Unsettled
from hsbench.readers import authorship, labels, lists
from hsbench.readers.columns import KNOWN, USUAL, heading_words, is_filled, listing, locate, plain, sample_of

_TEXT = re.compile(
    r"\b(?:text[eo]?|tweet|comment|post|content|message|body|sentence|utterance|caption|comentario|kommentar)s?\b"
)
_HATE = r"hate|hateful|hatespeech|hs"
_LABEL = re.compile(
    rf"\b(?:{_HATE}|labels?|class|category|target|annotation|gold|toxic|toxicity|offensive|offense|offence|abusive|"
    r"abuse|racist|racism|sexist|sexism|misogynous|misogyny|homophobia|xenophobia|odio|hass|haine)\b"
)
# Beside those words, only these leave a heading's meaning as it is: `spam_label` and `counter_hate` are something else.
_NEUTRAL = re.compile(r"\b(?:is|id|name|text|str|speech|binary|bin|final|true|majority|score|flag|or not|\d+)\b")
_ONLY_HATE = re.compile(rf"(?:(?:is|gold|label) )*(?:{_HATE})(?: (?:speech|label|gold))*")
# With one of these words, a column says something about the text or the label, or holds another's.
_ABOUT = re.compile(
    r"\b(?:counts?|length|date|time|url|lang|language|user|author|parent|quoted|reply|retweeted|context|confidence|"
    r"pred|predicted|prediction|annotator|rater|vote|reason|(?<!or )not|non|no)\b"
)
_CODE = re.compile(
    r"[-+]?\d[\d.,]*(?:e[-+]?\d+)?|(?:https?://|www\.)\S+|\d{4}-\d\d-\d\d[\dtz:.+ -]*|[\da-f-]{16,}"
    r"|\S+\.(?:txt|json|html?|png|jpe?g|gif|webp|mp[34]|wav)|\w{3},? \w{1,3} \w{1,3} [\d: +-]{12,}"
)
_PROSE = 10
_MOST_LABELS = 50
_SHOWN = 12
# Content alone is looked at in so many columns: a very wide table is wide with numbers.
_LOOKED_AT = 200


def recognise(
    table: pd.DataFrame, mapped: Mapping[str, str], source: str, required: Collection[str], positive: Sequence[str] = ()
) -> dict[str, str]:
    """For each known column that a table has, its name there. An empty mapping turns a column off."""
    present = list(table.columns)
    # A tweet's `author_id` is read as `author`.
    if mapped.get("author") == "author_id" and "author_id" not in present and "author" in present:
        mapped = {**mapped, "author": "author"}
    found = {column: locate(name, present, source) for column, name in mapped.items() if name}
    free = {name: plain(name) for name in present if name not in found.values()}
    shown = authorship.display_names(table)
    for column, usual in USUAL.items():
        named = [name for each in usual for name, key in free.items() if key == each and name not in shown]
        if column == "author":
            named = [] if column in mapped else authorship.columns_of(table, list(free))
        named += shown * (column == "name")
        if named and column not in mapped:
            found[column] = next((name for name in named if is_filled(table[name])), named[0])
    for column in ("text", "label"):
        if column in required and column not in mapped:
            taken = [name for other, name in found.items() if other != column]
            others = table[[name for name in free if name not in taken]]
            found[column] = (
                _text(others, source, present) if column == "text" else _label(others, source, present, positive)
            )
    for column in required:
        if column not in found:
            raise _lacking(column, source, present, [])
    return {column: found[column] for column in KNOWN if column in found}


def _named(table: pd.DataFrame, column: str, words: re.Pattern[str]) -> tuple[list[str], list[str]]:
    """The columns that have a usual name, the best first, and those whose heading holds one of the words."""
    usual = sorted(
        (name for name in table if plain(name) in USUAL[column]), key=lambda name: USUAL[column].index(plain(name))
    )
    headings = {name: heading_words(name) for name in table if name not in usual}
    worded = [name for name, heading in headings.items() if words.search(heading) and not _ABOUT.search(heading)]
    return [name for name in usual if is_filled(table[name])] or usual[:1] * (not worded), worded[:_LOOKED_AT]


def _worded_cells(table: pd.DataFrame) -> list[str]:
    return list(table.iloc[:, :_LOOKED_AT].select_dtypes(exclude=["number", "bool"]))


def _prose(column: pd.Series) -> float:
    """Characters of running text for each row. A value that recurs counts once."""
    values, rows = sample_of(column)
    wordy = (
        value for value in set(values) if (" " in value or not value.isascii()) and value[:2] not in ('["', "[{", '{"')
    )
    return sum(len(value) for value in wordy if not _CODE.fullmatch(value.lower())) / max(rows, 1)


def holds_prose(column: pd.Series) -> bool:
    return _prose(column) >= _PROSE


def _holds_codes(column: pd.Series) -> bool:
    values = sample_of(column)[0]
    if sum(bool(_CODE.fullmatch(value.lower())) for value in values) > 0.9 * len(values):
        return True
    if plain(str(column.name)) in ("text", "fulltext") or len(values) < 20:
        return False
    is_kinds = len(set(values)) <= 5 and max(map(len, values)) < 20
    return is_kinds or all(re.fullmatch(r"[!-~]*\d[!-~]*", value) for value in values)


def _text(table: pd.DataFrame, source: str, present: list[str]) -> str:
    usual, worded = _named(table, "text", _TEXT)
    prose = {name: _prose(table[name]) for name in {*usual, *worded, *_worded_cells(table)}}
    named = [name for name in usual if not _holds_codes(table[name])] + [
        name for name in worded if prose[name] >= _PROSE
    ]
    unnamed = [name for name in table if prose.get(name, 0) >= _PROSE and name not in named]
    unnamed = [name for name in unnamed if not _ABOUT.search(heading_words(name))]
    listed = [name for name in _worded_cells(table) if not named and lists.are_tokens(sample_of(table[name])[0])]
    if len(listed := [name for name in listed if re.search(rf"token|word|{_TEXT.pattern}", heading_words(name))]) == 1:
        return listed[0]
    if not named:
        why = f" Its column {usual[0]} holds ids, addresses, dates or kinds, and no posts." if usual else ""
        raise _lacking("text", source, present, unnamed, why)
    best = named[0]
    # The column's own name settles it, and so does `full_text`, beside which `text` is cut short.
    if plain(best) in ("text", "fulltext"):
        rivals = [name for name in named if plain(name) == plain(best)]
        rivals += [
            name for name in named + unnamed if prose[best] < _PROSE and prose[name] > max(2 * prose[best], _PROSE)
        ]
    else:
        rivals = named + [name for name in unnamed if prose[name] > 2 * prose[best]]
    if len(rivals := list(dict.fromkeys(rivals))) > 1:
        most = max(prose[name] for name in rivals)
        cause = f"{source} has several columns that could be the text: {listing(rivals)}."
        raise _choose("text", cause, source, [name for name in rivals if 2 * prose[name] > most], rivals)
    return best


def _label(table: pd.DataFrame, source: str, present: list[str], positive: Sequence[str]) -> str:
    usual, worded = _named(table, "label", _LABEL)
    worded = [name for name in worded if _could_be_labels(table[name])]
    named = usual + [name for name in worded if not _NEUTRAL.sub("", _LABEL.sub("", heading_words(name))).strip()]
    unnamed = (name for name in _worded_cells(table) if not _ABOUT.search(heading_words(name)))
    telling = [name for name in unnamed if labels.speak_of_hate(sample_of(table[name])[0])]
    tidy = {name: labels.tidy(table[name]) for name in {*named, *worded, *telling}}
    rivals = list(dict.fromkeys(named + [name for name in worded if labels.as_plain(tidy[name])] + telling))
    rivals = [name for name in rivals if positive and labels.holds(tidy[name], positive)] or rivals
    meant = {name: labels.as_plain(tidy[name]) for name in rivals}
    if not set(rivals) & set(named):
        few = [
            name for name in list(table)[:_LOOKED_AT] if _could_be_labels(table[name]) and not holds_prose(table[name])
        ]
        held = {
            name: tidy[name] if name in tidy else labels.tidy(table[name])
            for name in list(dict.fromkeys(rivals + few))[:_SHOWN]
        }
        raise _with_positive(
            _lacking("label", source, present, _hintable(rivals), f" {_held(held)}" * bool(held)), held
        )
    best = rivals[0]
    if plain(best) == "label":
        # Its own name settles it, unless another column says in so many words that other posts are hate.
        outright = [name for name in rivals if _ONLY_HATE.fullmatch(heading_words(name)) and meant[name]]
        outright += [name for name in telling if meant[best] and labels.contradict(tidy[name], meant[best])]
        rivals = [name for name in rivals if plain(name) == "label" or (name in outright and meant[best])]
    rivals = [name for name in rivals if name == best or not meant[best] or meant[name] != meant[best]]
    if len(rivals) > 1:
        held = {name: tidy[name] for name in rivals[:_SHOWN]}
        cause = f"{source} has several columns that could be the label: {listing(rivals)}. {_held(held)}"
        sound = [name for name in rivals if meant[name]]
        raise _with_positive(_choose("label", cause, source, _hintable(sound), rivals), held)
    return best


def _hintable(names: Sequence[str]) -> list[str]:
    """A target is as often who is attacked."""
    return [name for name in names if "target" not in heading_words(name).split()]


def _held(columns: Mapping[str, pd.Series]) -> str:
    return " ".join(f"{name.strip()[:40]} holds {labels.shown(each, 8)}." for name, each in columns.items())


def _with_positive(problem: Unsettled, columns: Mapping[str, pd.Series]) -> Unsettled:
    """The question, with the next one: which labels are hate."""
    named = columns.get(problem.wanted["label"])
    if all(labels.as_plain(each) for each in (columns.values() if named is None else [named])):
        several = sum(set(each.dropna().unique()) == {"0", "1"} for each in columns.values()) > 1
        advice, more = "; label=a/b is hate where any of those is 1" * several, {}
    else:
        likely = [] if named is None else labels.likely_hate(labels.exploded(named).dropna().unique().tolist())
        advice, more = ", and say which of its labels are hate", {"positive": "/".join(likely) or "LABEL"}
    return Unsettled(
        problem.cause, problem.advice + advice, problem.source, {**problem.wanted, **more}, problem.candidates
    )


def _could_be_labels(column: pd.Series) -> bool:
    values = set(sample_of(column)[0])
    scores = any("." in value for value in values) and all(
        value.replace(".", "").lstrip("-").isdecimal() for value in values
    )
    return len(values) > 1 and (scores or (len(values) <= _MOST_LABELS and max(map(len, values)) <= 60))


def _lacking(column: str, source: str, present: list[str], likely: Sequence[str], why: str = "") -> Unsettled:
    why += "" if likely else f" If it lies elsewhere, add join=FILE{' or texts=FOLDER' * (column == 'text')}."
    cause = f"{source} has no {column} column that hsbench recognises. Its columns: {listing(present)}.{why}"
    return _choose(column, cause, source, likely, likely)


def _choose(column: str, cause: str, source: str, likely: Sequence[str], candidates: Sequence[str]) -> Unsettled:
    """A hint names a column only where the file leaves no other."""
    example = likely[0].strip() if len(likely) == 1 else "COLUMN"
    return Unsettled(cause, "Name the column, or give its number from 1", source, {column: example}, candidates)
