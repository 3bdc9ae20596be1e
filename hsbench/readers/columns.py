"""The columns that hsbench knows, and the names under which files have them."""

import re
from collections.abc import Sequence

import pandas as pd

from hsbench import text
from hsbench.errors import Error, unknown
from hsbench.readers.cells import column_as_text
from hsbench.storage.dtypes import TEXT

ABSENT = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null", "\\n", "?", "-"})
COUNTS = ("followers", "friends", "statuses", "favourites", "lists")
FLAGS = ("geo_enabled", "default_profile", "default_image")

# Compared without case, spaces or punctuation. Earlier names win.
_USUAL = {
    "id": "id idstr tweetid statusid postid commentid",
    "text": "fulltext text tweet tweettext tweets commenttext comment post posttext content message body sentence "
    "comments freetext",
    "label": "label labels class category target hate hatespeech ishate ishatespeech hateful hs annotation goldlabel "
    "labelgold labelid toxic",
    "author": "author authorid userid useridstr uid user username screenname userscreenname authorusername authorname "
    "handle accountid account",
    "split": "split subset partition",
    "fold": "fold",
    "age": "age userage authorage",
    "gender": "gender sex usergender authorgender",
    "location": "country location userlocation authorlocation",
    "followers": "followers followerscount followercount userfollowerscount userfollowers numfollowers "
    "authorpublicmetricsfollowerscount",
    "friends": "friends friendscount following followingcount userfriendscount userfollowingcount userfriends "
    "authorpublicmetricsfollowingcount",
    "statuses": "statuses statusescount userstatusescount userstatuses tweetcount "
    "authorpublicmetricstweetcount authorpublicmetricspostcount",
    "favourites": "favourites favouritescount userfavouritescount userfavourites favorites favoritescount "
    "authorpublicmetricslikecount",
    "lists": "lists listedcount userlistedcount authorpublicmetricslistedcount",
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
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\D)(?=\d)")
_SAMPLE = 1000


def plain(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def heading_words(name: str) -> str:
    """The words of a heading, in lower case and between single spaces: `authorID_str` is `author id str`."""
    return text.fold(" ".join(_BETWEEN_WORDS.sub(" ", name).split()))


def is_filled(column: pd.Series) -> bool:
    return bool((column.dropna().astype(TEXT) != "").any())


def sample_of(column: pd.Series) -> tuple[list[str], int]:
    """The filled cells among some rows from all over a column, and the number of those rows."""
    cells = column_as_text(column.iloc[:: len(column) // _SAMPLE + 1]).tolist()
    return [value for cell in cells if (value := cell.strip()).lower() not in ABSENT], len(cells)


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
