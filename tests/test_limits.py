"""Files that could cost far more than their size, in a process with caps on its memory and processor time."""

import gzip
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import CASES, invented, load

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses resource limits")


@pytest.fixture
def described(spawn):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    def describe(name):
        threads = {"OMP_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
        process = spawn("describe", name, "--format", "json", preexec_fn=cap, env=os.environ | threads)
        out, err = process.communicate()
        assert process.returncode in (0, 2), err
        return sum(json.loads(out)["posts"].values()) if out else err

    return describe


@pytest.mark.parametrize(("name", "unit"), [("a.csv.gz", b"a"), ("a.jsonl.gz", b"["), ("a.csv.gz", b"\n")])
def test_four_gigabytes_in_a_small_gzip_are_refused(described, name, unit):
    Path(name).write_bytes(gzip.compress(unit * 2**24) * 256)
    assert "limit" in described(name)


@pytest.mark.parametrize(
    ("name", "start", "limit"), [("a.csv", "text,label\n", "10,000,000"), ("a.json", "[", "250,000,000")]
)
def test_an_endless_line_is_refused(described, name, start, limit):
    with Path(name).open("w") as file:
        file.write(start + "a" * 10_000_001)
        file.truncate(4 << 30)
    assert f"is too long: the limit is {limit}" in described(name)


def test_a_wide_table_loads_and_a_wider_one_is_refused(described):
    table = pd.DataFrame(np.random.default_rng(0).integers(100, size=(100, 5000))).add_prefix("c")
    table.assign(text=invented(100, 9), label=[0, 1] * 50).to_csv("a.csv", index=False)
    assert described("a.csv") == 100
    Path("a.csv").write_text("text,label" + ",c" * 20_000 + "\na,1\n")
    assert "20,002 columns, and the limit is 20,000" in described("a.csv")
    Path("a.csv").write_text("text,label" + ",c" * 15_000 + "\n" + "a,1\n" * 100_000)
    assert "absent cells" in described("a.csv")


@pytest.mark.parametrize("nested", [True, False])
def test_a_key_for_each_annotator_makes_no_column_for_each(described, nested):
    with Path("a.jsonl").open("w") as file:
        for row, post in enumerate(invented(30_000, 4)):
            votes = {f"w{3 * row + n}": 1 for n in range(3)}
            print(json.dumps({"text": post, "label": row % 2, **({"votes": votes} if nested else votes)}), file=file)
    assert described("a.jsonl") == 30_000


def test_the_annotators_keys_are_kept_as_json():
    table = load(CASES / "limits/keys-by-worker.jsonl").table
    assert (len(table), list(json.loads(table["annotations"][1]))) == (1000, ["w3", "w4", "w5"])


def test_a_far_cell_is_refused(described):
    assert "reaches to row 1,048,576 and column 26" in described(CASES / "limits/far-cell.xlsx")
    with zipfile.ZipFile("a.ods", "w") as book:
        book.writestr(
            "content.xml",
            '<table:table table:name="S"><table:table-row table:number-rows-repeated="1000000"/><table:table-row>'
            '<table:table-cell table:number-columns-repeated="99"/><table:table-cell office:value-type="string"/>',
        )
    assert "reaches to row 1,000,001 and column 100" in described("a.ods")
