"""Age and gender from English text, by the weighted lexica of Sap et al. (2014)."""

import csv
import html
import re
from collections.abc import Mapping
from dataclasses import dataclass

from hsbench import text
from hsbench.monitor import Monitor
from hsbench.plugin.components import Remote
from hsbench.plugin.downloads import fetch

LICENCE = (
    "The age and gender lexica are by Sap et al. (2014), Developing Age and Gender Predictive Lexica over Social "
    "Media, EMNLP. Their licence is CC BY-NC-SA 3.0: non-commercial use only."
)
_ROOT = "https://raw.githubusercontent.com/wwbp/lexica/abaff9a1ae90757cfe77770fafbfcd16c92cd992/age_gender"
_FILES = {
    "emnlp14age.csv": "e7ea6de87b1d73a0e8e7615d27fdbfe25322949d2dfe66ea0b400c193b06ce1b",
    "emnlp14gender.csv": "2ed49285defa8c9c5b16f8443cbe134985b412071b7fdf8e4cc35d15294fcdab",
}
# The lexica weigh emoticons and punctuation too.
_TOKEN = re.compile(r"[:;=][-']?[()\[\]dp/](?!\w)|<3|\w+(?:['-]\w+)*|\.{2,}|\S")
_NOISE = re.compile(r"https?://\S+|@\w+")
_AGES = (13, 90)

# An author's number of words, then the sums of their weights for age and for gender.
Evidence = tuple[int, float, float]


@dataclass(frozen=True)
class Lexica:
    age: Mapping[str, float]
    gender: Mapping[str, float]

    @classmethod
    def fetch(cls, monitor: Monitor) -> "Lexica":
        monitor.notice(LICENCE)
        weights = []
        for name, sha256 in _FILES.items():
            with fetch(Remote(f"sap-lexica/{name}", f"{_ROOT}/{name}", sha256), monitor).open(encoding="utf-8") as file:
                weights.append({row["term"]: float(row["weight"]) for row in csv.DictReader(file)})
        return cls(*weights)

    def weigh(self, post: str, before: Evidence = (0, 0.0, 0.0)) -> Evidence:
        words = _TOKEN.findall(_NOISE.sub(" ", text.lower(html.unescape(post)).replace("’", "'")))
        age, gender = (sum(filter(None, map(weights.get, words))) for weights in (self.age, self.gender))
        return before[0] + len(words), before[1] + age, before[2] + gender

    def guess(self, evidence: Evidence, fewest_words: int) -> tuple[str, str]:
        """Age in years and gender: the intercept plus each weight × relative frequency. Empty on too few words."""
        words, age, gender = evidence
        if words < fewest_words:
            return "", ""
        years = min(max(self.age["_intercept"] + age / words, _AGES[0]), _AGES[1])
        leaning = self.gender["_intercept"] + gender / words
        return str(int(years)) if age else "", ("female" if leaning > 0 else "male") if gender else ""
