"""The columns that hsbench knows, and the names under which files have them."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from hsbench.errors import Error, unknown

ABSENT = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null", "\\n", "?", "-"})
COUNTS = ("followers", "friends", "statuses", "favourites", "lists")
FLAGS = ("geo_enabled", "default_profile", "default_image")

# Compared without case, spaces or punctuation. Earlier names win.
_USUAL = {
    "id": "id idstr tweetid statusid postid commentid",
    "text": "fulltext text tweet tweettext tweets commenttext comment post posttext content message body sentence",
    "label": "label labels class category target hate hatespeech ishate ishatespeech hateful hs annotation goldlabel "
    "labelgold toxic",
    "author": "author authorid userid useridstr uid user username screenname userscreenname authorusername authorname "
    "handle accountid account",
    "split": "split subset partition",
    "fold": "fold",
    "age": "age userage authorage",
    "gender": "gender sex usergender authorgender",
    "location": "country location userlocation authorlocation",
    "followers": "followers followerscount followercount userfollowerscount userfollowers numfollowers",
    "friends": "friends friendscount following followingcount userfriendscount userfollowingcount userfriends",
    "statuses": "statuses statusescount userstatusescount userstatuses tweetcount",
    "favourites": "favourites favouritescount userfavouritescount userfavourites favorites favoritescount",
    "lists": "lists listedcount userlistedcount",
    "geo_enabled": "geoenabled usergeoenabled",
    "default_profile": "defaultprofile userdefaultprofile",
    "default_image": "defaultimage defaultprofileimage userdefaultprofileimage",
    "name": "name displayname fullname",
    "handle": "handle screenname userscreenname username authorusername",
    "bio": "bio userdescription authordescription description",
}
USUAL = {column: names.split() for column, names in _USUAL.items()}
KNOWN = tuple(USUAL)
USUAL_NAMES = frozenset(name for names in USUAL.values() for name in names)


def plain(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def recognise(table: pd.DataFrame, mapped: Mapping[str, str], source: str, required: Collection[str]) -> dict[str, str]:
    """For each known column that a table has, its name there. An empty mapping turns a column off."""
    present = list(table.columns)
    found = {column: locate(name, present, source) for column, name in mapped.items() if name}
    free = [name for name in present if name not in found.values()]
    for column, usual in USUAL.items():
        rivals = sorted((name for name in free if plain(name) in usual), key=lambda name: usual.index(plain(name)))
        if column in mapped or not rivals:
            continue
        rivals = [name for name in rivals if is_filled(table[name])] or rivals
        if column in ("text", "label") and column in required:
            _refuse_rivals(column, rivals, source)
        found[column] = rivals[0]
    for column in required:
        if column not in found:
            cause = f"{source} has no {column} column that hsbench recognises. Its columns: {listing(present)}."
            raise Error(cause, f"Name it, or give its number from 1, as in {source}:{column}=COLUMN.")
    return {column: found[column] for column in KNOWN if column in found}


def is_filled(column: pd.Series) -> bool:
    return bool((column.dropna().astype("str") != "").any())


def _refuse_rivals(column: str, rivals: list[str], source: str) -> None:
    """The column's own name settles it, and so does `full_text`, beside which `text` is cut short."""
    best = plain(rivals[0])
    close = [name for name in rivals if plain(name) == best] if best in (column, "fulltext") else rivals
    if len(close) > 1:
        cause = f"{source} has several columns that could be the {column}: {listing(close)}."
        raise Error(cause, f"Choose one, as in {source}:{column}={rivals[0].strip()}.")


def locate(name: str, present: Sequence[str], source: str) -> str:
    """The column that a user means by a name in any case, or by a number from 1."""
    if name in present:
        return name
    alike = [column for column in present if plain(column) == plain(name)]
    if len(alike) == 1:
        return alike[0]
    if name.isdecimal():
        if 1 <= int(name) <= len(present):
            return present[int(name) - 1]
        raise Error(f"{source} has no column {name}.", f"Its columns are numbered from 1 to {len(present)}.")
    raise unknown("column", name, [column[:40] for column in present], f" in {source}")


def listing(names: Sequence[str], most: int = 20) -> str:
    shown = ", ".join(name.strip()[:40] for name in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")
