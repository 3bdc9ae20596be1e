"""`finetune` beside a plain `Trainer` script, as whole processes, on 2,500 of GermEval's training posts."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hsbench

PEER = Path(__file__).with_name("peer_trainer.py")


def timed(*arguments):
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    return time.perf_counter() - started, done.stdout


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--no-peer", action="store_true")
    given = parser.parse_args()
    posts = hsbench.load("germeval2018").query("split != 'test'").sample(2500, random_state=0)[["text", "label"]]
    with tempfile.TemporaryDirectory() as folder:
        posts.assign(split=["train"] * 1500 + ["test"] * 1000).to_csv(file := f"{folder}/posts.csv", index=False)
        options = ["--split", "official", "--repeats", "1", "--no-cache", "--format", "json", "--out", f"{folder}/run"]
        seconds, out = timed("-m", "hsbench", "run", "-d", file, "-m", f"finetune:model={given.model}", *options)
        print(f"finetune: {seconds:.0f} s, macro-F1 {json.loads(out)['results'][0]['score']:.3f}", flush=True)
        if not given.no_peer:
            seconds, out = timed(PEER, file, given.model)
            print(f"Trainer: {seconds:.0f} s, {out.splitlines()[-1]}")
