"""The time of each command as a whole process, on small and large inputs, with an empty cache.

python benchmarks/commands.py DUMP.jsonl

DUMP.jsonl holds tweets for the `corpus` commands. The first run also compiles the kernels.
"""

import os
import sys
import tempfile
from pathlib import Path

from timing import HSBENCH, seconds

COMMANDS = """\
run --out demo
run --no-cache
run
--help
list
report demo
report demo --format html
report demo --metric auc
run -d mayda --out mayda
report mayda --metric hate-f1
report mayda --by gender
compare mayda char-tfidf@lr word-tfidf@lr
explain mayda
run -d fortuna -f char-tfidf -m svm --tune
run -d fortuna -f char-tfidf -m svm --train-sizes 0.2/0.4/0.6/0.8/1 --repeats 20
run -d davidson --test-on hatecheck-en -f char-tfidf
describe mayda
audit ross
audit mayda
reproduce unsvag2018
corpus select DUMP --terms terms.txt --out pools.jsonl
corpus enrich DUMP --sap --out enriched.jsonl
corpus sample enriched.jsonl --out sheet.csv
plugin check builtin-components"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"HSBENCH_CACHE_DIR": f"{name}/cache", "NUMBA_CACHE_DIR": f"{name}/kernels"}
        Path(name, "terms.txt").write_text("\n".join(["vote", *(f"term{number}" for number in range(20_000))]))
        for command in COMMANDS.splitlines():
            words = [str(Path(sys.argv[1]).absolute()) if word == "DUMP" else word for word in command.split()]
            print(f"{seconds([*HSBENCH, *words], Path(name)):6.1f} s  {command}", flush=True)
