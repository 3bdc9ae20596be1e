"""The classes that a task tells apart."""

import re
from dataclasses import dataclass

import numpy as np

from hsbench.readers.labels import TIED, UNLISTED


@dataclass(frozen=True)
class Classes:
    """A label is a position in `names`. `hate` names those that count as hate, which may be none."""

    names: tuple[str, ...]
    hate: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.names)

    @property
    def is_plain(self) -> bool:
        """Whether the task is hate (1) against the rest (0)."""
        return self == PLAIN

    @property
    def is_hate(self) -> np.ndarray:
        return np.array([name in self.hate for name in self.names])

    def sizes(self, labels: np.ndarray) -> dict[str, int]:
        return dict(zip(self.names, np.bincount(labels[labels >= 0], minlength=len(self)).tolist(), strict=True))

    def counted(self, labels: np.ndarray) -> dict[str, int]:
        """Rows by class, hate first, and then any that have none."""
        sizes = sorted(self.sizes(labels).items(), key=lambda each: each[0] not in self.hate)
        without = {
            "unlabelled": int(((labels < 0) & (labels >= TIED)).sum()),
            "unlisted": int((labels <= UNLISTED).sum()),
        }
        return dict(sizes) | {name: count for name, count in without.items() if count}

    def spoken(self, label: int) -> str:
        """A class as it stands before the word "post"."""
        return ("non-hateful", "hateful")[label] if self.is_plain else f"'{self.names[label]}'"

    def rarest(self, labels: np.ndarray) -> tuple[int, int]:
        """The smallest class, and its size. Of equals, it is the last."""
        sizes = np.bincount(labels, minlength=len(self))
        return len(self) - 1 - int(sizes[::-1].argmin()), int(sizes.min())

    def missing(self, labels: np.ndarray) -> str:
        """A class that no label has, as it is spoken of."""
        label, size = self.rarest(labels)
        return "" if size else self.spoken(label)

    def named(self, labels: np.ndarray) -> np.ndarray:
        """Labels as users see them: 0 and 1 in a plain task, and otherwise the classes' names or numbers."""
        if self.is_plain:
            return labels.astype(int)
        is_numbered = all(re.fullmatch(r"-?\d{1,9}", name) for name in self.names)
        return np.array(self.names, int if is_numbered else object)[labels]


PLAIN = Classes(("other", "hate"), ("hate",))
