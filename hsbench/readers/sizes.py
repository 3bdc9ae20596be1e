"""Refusing a file whose table would cost far more than its size suggests."""

from hsbench import limits
from hsbench.errors import Error


def check_columns(count: int, source: str) -> None:
    if count > limits.COLUMNS:
        cause = f"{source} has {count:,} columns, and the limit is {limits.COLUMNS:,}."
        raise Error(cause, "Save only the columns that you need, with a post a row.")


def check_absent(area: int, held: int, source: str, where: str) -> None:
    if area - 10 * held > limits.ABSENT_CELLS:
        raise Error(
            f"{source} {where}, but holds only {held:,} cells. The limit is {limits.ABSENT_CELLS:,} absent cells.",
            "Delete the stray rows and columns, or copy the table to a new file.",
        )


def check_expansion(packed: int, unpacked: int, source: str) -> None:
    if unpacked > limits.UNPACKED_BYTES + limits.EXPANSION * packed:
        cause = f"{source} unpacks to over {limits.EXPANSION} times its size, which is the limit."
        raise Error(cause, "Posts do not pack so well. If it is the file that you meant, unpack it, or save it as CSV.")
