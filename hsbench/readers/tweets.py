"""JSON objects as flat records: Twitter's v1.1 and v2 shapes, and anything else by dotted keys."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from hsbench.readers.cells import column_as_text
from hsbench.readers.columns import USUAL, USUAL_NAMES, plain
from hsbench.storage.dtypes import TEXT

Record = dict[str, Any]

_V1_USER = {
    "handle": "screen_name",
    "name": "name",
    "bio": "description",
    "location": "location",
    "followers": "followers_count",
    "friends": "friends_count",
    "statuses": "statuses_count",
    "favourites": "favourites_count",
    "lists": "listed_count",
    "geo_enabled": "geo_enabled",
    "default_profile": "default_profile",
    "default_image": "default_profile_image",
}
_V2_USER = {"handle": "username", "name": "name", "bio": "description", "location": "location"}
_V2_COUNTS = {
    "followers": "followers_count",
    "friends": "following_count",
    "statuses": "post_count",
    "favourites": "like_count",
    "lists": "listed_count",
}
_TWEET_KEYS = {"id_str", "created_at", "full_text", "extended_tweet", "retweeted_status", "entities"}
# X's API writes these under either name.
_RENAMED = {
    "note_tweet": "note_post",
    "referenced_tweets": "referenced_posts",
    "edit_history_tweet_ids": "edit_history_post_ids",
    "tweets": "posts",
    "tweet_count": "post_count",
}
_V2_KEYS = {"note_post", "referenced_posts", "edit_history_post_ids", "public_metrics"}
_V2_PAGE = {"data", "includes", "errors", "meta", "__twarc"}
_TWARC_CSV = re.compile(r"author\.|referenced_tweets\.|__twarc\.|public_metrics\.|retweeted_username$")
_LONG_TEXTS = ("note_post.text", "note_tweet.text", "extended_tweet.full_text")
# Twitter's own fields that are renamed, or that hold nothing more of use.
_SKIPPED = {
    *("id", "id_str", "text", "full_text", "author_id"),
    *("user", "author", "entities", "extended_entities", "extended_tweet", "retweeted_status", "quoted_status"),
    *("quoted_status_permalink", "place", "geo", "coordinates", "metadata", "note_post", "public_metrics"),
    *("attachments", "edit_controls", "in_reply_to_user", "__twarc"),
}
_ADDED_TO_USER = ("age", "gender")


def unwrap(document: Any) -> list[Any]:
    """The items of a file that is one JSON value: an array, an object around one, or a table by column or by row."""
    if not isinstance(document, dict) or not document or "includes" in document or _is_page(document):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    arrays = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(arrays) == 1 and not any(isinstance(document[key], str) for key in document if plain(key) in USUAL["text"]):
        return arrays[0]
    if all(isinstance(value, list) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if all(isinstance(value, dict) for value in values) and "data" not in document:
        by_row = USUAL_NAMES.isdisjoint(map(plain, document))
        if by_row and not all(key.isdecimal() and len(key) < 8 for key in document):
            # Keys that are more than row numbers are ids.
            return [
                {"id": key, **value} if set(USUAL["id"]).isdisjoint(map(plain, value)) else value
                for key, value in document.items()
            ]
        return values if by_row else [{key: document[key].get(row) for key in document} for row in values[0]]
    return [document]


def records(item: Record) -> Iterator[Record]:
    """The posts in one JSON object: one, or all those of a page of results."""
    if _is_page(item) and "data" not in item:
        yield from map(_single, item.get("statuses") or item.get("results") or ())
        return
    page = item.get("data")
    if isinstance(page, dict) and "text" in page:
        page = [page]
    if isinstance(page, list) and "text" not in item and all(isinstance(post, dict) for post in page):
        included = {
            kind: {each.get("id"): each for each in _renamed(_part(item, "includes")).get(kind) or ()}
            for kind in ("users", "posts", "places")
        }
        for post in page:
            yield _v2(post, included) if _is_v2(post) or "includes" in item else _single(post)
    else:
        yield _single(item)


def _is_page(item: Record) -> bool:
    """Whether an object is an answer of the API: v2's, which may hold only errors, or that of a v1.1 search."""
    is_search = isinstance(item.get("statuses"), list) and item.keys() <= {"statuses", "search_metadata"}
    is_premium = isinstance(item.get("results"), list) and "requestParameters" in item
    return is_search or is_premium or (item.keys() <= _V2_PAGE and not item.keys().isdisjoint({"errors", "meta"}))


def _renamed(item: Record) -> Record:
    if item.keys().isdisjoint(_RENAMED):
        return item
    return {_RENAMED.get(key, key): value for key, value in item.items() if value is not None}


def _single(item: Record) -> Record:
    if "text" in item or "full_text" in item:
        if isinstance(item.get("user"), dict) and (_TWEET_KEYS & item.keys() or "screen_name" in item["user"]):
            return _v1(item)
        if _is_v2(item):
            return _v2(item, {})
        if {"extended_tweet", "retweeted_status"} & item.keys():
            return {**_own(item), "id": item.get("id_str") or item.get("id"), "text": _v1_text(item)}
    return _flat(item)


def _is_v2(item: Record) -> bool:
    return bool(_V2_KEYS & _renamed(item).keys()) or "username" in _part(item, "author")


def _part(item: Mapping[str, Any], key: str) -> Record:
    value = item.get(key)
    return value if isinstance(value, dict) else {}


def _own(tweet: Record) -> Record:
    """The tweet's plain fields, and whatever a user has added to it, such as a label."""
    kept = {key: value for key, value in tweet.items() if key not in _SKIPPED and type(value) is not list}
    return _flat(kept) if dict in map(type, kept.values()) else kept


def _with_own(fields: Record, tweet: Record, user: Record) -> Record:
    own = {**{key: user[key] for key in _ADDED_TO_USER if key in user}, **_own(tweet)}
    return {**fields, **{key: value for key, value in own.items() if value is not None or key not in fields}}


def _v1_text(tweet: Record) -> str | None:
    original = _part(tweet, "retweeted_status")
    if original and (text := _v1_text(original)):
        return f"RT @{_part(original, 'user').get('screen_name') or 'user'}: {text}"
    return _part(tweet, "extended_tweet").get("full_text") or tweet.get("full_text") or tweet.get("text")


def _v1(tweet: Record) -> Record:
    user = tweet["user"]
    fields = {
        "id": tweet.get("id_str") or tweet.get("id"),
        "text": _v1_text(tweet),
        "author": user.get("id_str") or user.get("id") or user.get("screen_name"),
        **{column: user.get(key) for column, key in _V1_USER.items()},
        **_geotag(_part(tweet, "place"), _part(tweet, "coordinates")),
    }
    return _with_own(fields, tweet, user)


def _v2(tweet: Record, included: Mapping[str, Mapping[Any, Record]]) -> Record:
    tweet = _renamed(tweet)
    user = _part(tweet, "author") or included.get("users", {}).get(tweet.get("author_id"), {})
    text = _part(tweet, "note_post").get("text") or tweet.get("text") or tweet.get("full_text")
    for reference in tweet.get("referenced_posts") or ():
        original = _renamed({**included.get("posts", {}).get(reference.get("id"), {}), **reference})
        if reference.get("type") == "retweeted" and "text" in original:
            source = _v2({**original, "referenced_posts": ()}, included)
            text = f"RT @{source['handle'] or 'user'}: {source['text']}"
    geo = _part(tweet, "geo")
    image = user.get("profile_image_url")
    fields = {
        "id": tweet.get("id"),
        "text": text,
        "author": tweet.get("author_id") or user.get("id") or user.get("username"),
        **{column: user.get(key) for column, key in _V2_USER.items()},
        **{column: _renamed(_part(user, "public_metrics")).get(key) for column, key in _V2_COUNTS.items()},
        "default_image": "default_profile_images" in image if image else None,
        **_geotag({**included.get("places", {}).get(geo.get("place_id"), {}), **geo}, _part(geo, "coordinates")),
    }
    return _with_own(fields, tweet, user)


def is_twarc_csv(table: pd.DataFrame) -> bool:
    return any(_TWARC_CSV.match(name) or name in _LONG_TEXTS for name in table)


def from_twarc_csv(table: pd.DataFrame) -> pd.DataFrame:
    """Tweets that twarc-csv or pandas flattened, with the text and the further columns that their JSON would give."""
    if "text" not in table or not is_twarc_csv(table):
        return table

    def column(name: str) -> pd.Series:
        return column_as_text(table[name]) if name in table else pd.Series("", table.index, dtype=TEXT)

    changed = {name: column(name).str.replace("\\n", "\n") for name in ("text", "author.description") if name in table}
    text, source = changed["text"], column("retweeted_username")
    for long in map(column, _LONG_TEXTS):
        text = text.mask(long != "", long)
    unmarked = ((source != "") | (column("referenced_tweets.retweeted.id") != "")) & ~text.str.startswith("RT @")
    changed["text"] = text.mask(unmarked, "RT @" + source.replace("", "user") + ": " + text)
    image = column("author.profile_image_url")
    point = column("geo.coordinates.coordinates").str.extract(r"(-?[\d.]+), *(-?[\d.]+)").fillna("")
    more = {"geo_country": column("geo.country_code"), "latitude": point[1], "longitude": point[0]}
    more["default_image"] = image.str.contains("default_profile_images").astype(TEXT).mask(image == "", "")
    return table.assign(
        **changed, **{name: each for name, each in more.items() if name not in table and (each != "").any()}
    )


def _geotag(place: Record, point: Record) -> Record:
    longitude, latitude = (point.get("coordinates") or (None, None))[:2]
    return {"geo_country": place.get("country_code"), "latitude": latitude, "longitude": longitude}


def _flat(item: Record, prefix: str = "") -> Record:
    flat = {}
    for key, value in item.items():
        if isinstance(value, dict):
            flat.update(_flat(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
    return flat
