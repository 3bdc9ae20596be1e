import datetime
import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

import hsbench
from hsbench.monitor import Monitor
from hsbench.plugin.downloads import fetch
from hsbench.plugin.registry import Registry
from hsbench_datasets import hydration, mayda, waseem
from support import load, plugin

CONTENT = b"text,label\n" + b"a kind post,0\nan unkind post,1\n" * 500
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            is_first = asked.count(self.path) == 1
            self.send_response({"/gone": 404, "/busy": 429, "/busy-once": 429 if is_first else 200}.get(self.path, 200))
            self.send_header("Retry-After", "3600" if self.path == "/busy" else "1")
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            is_cut = self.path == "/cut" or (self.path == "/cut-once" and is_first)
            self.wfile.write(CONTENT[:100] if is_cut else CONTENT.upper() if self.path == "/altered" else CONTENT)

        def log_message(self, *arguments):
            pass

    asked = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


def test_a_file_is_downloaded_once_with_progress(server):
    class Recorder(Monitor):
        def progress(self, label, done, total):
            steps.append((done, total))

    steps, remote = [], hsbench.Remote("mine/posts.csv", f"{server[0]}/posts", SHA256)
    assert fetch(remote, Recorder()).read_bytes() == fetch(remote).read_bytes() == CONTENT
    assert server[1] == ["/posts"]
    assert steps[0][0] < steps[0][1] == len(CONTENT)


@pytest.mark.parametrize(
    ("path", "said"), [("/altered", "wrong checksum"), ("/cut", "connection failed"), ("/gone", "answered 404")]
)
def test_a_failed_download_leaves_nothing(server, path, said):
    with pytest.raises(hsbench.Error, match=said):
        fetch(hsbench.Remote("mine/posts.csv", server[0] + path, SHA256))
    assert not Path("data").exists()


@pytest.mark.parametrize("path", ["/busy-once", "/cut-once"])
def test_a_passing_failure_is_tried_again(server, path):
    assert fetch(hsbench.Remote("mine/posts.csv", server[0] + path, SHA256)).read_bytes() == CONTENT
    assert server[1] == [path] * 2


@pytest.mark.parametrize("path", ["/busy", "/gone", "/altered"])
def test_a_lasting_failure_is_not(server, path):
    with pytest.raises(hsbench.Error):
        fetch(hsbench.Remote("mine/posts.csv", server[0] + path, SHA256))
    assert server[1] == [path]


def test_with_no_network_the_message_gives_the_address_and_the_folder(cli, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/posts.csv"
        source = f"""
            FILE = hsbench.Remote("mine/posts.csv", "{url}", "{SHA256}")
            DATASETS = [hsbench.Dataset("mine", lambda ctx: ctx.read_table(ctx.fetch(FILE)), files=[FILE])]
        """
        done = cli("fetch", "mine", "--plugin", plugin(source))
    assert done.code == 2
    assert url in done.err
    assert str(tmp_path / "data" / "mine") in done.err


def test_an_edited_file_is_neither_used_nor_replaced(server):
    remote = hsbench.Remote("mine/posts.csv", f"{server[0]}/posts", SHA256)
    fetch(remote).write_text("my edits")
    with pytest.raises(hsbench.Error, match="checksum"):
        fetch(remote)
    assert Path("data/mine/posts.csv").read_text() == "my edits"


def test_every_built_in_dataset_has_a_card_and_pinned_files():
    cards = [entry.component for entry in Registry().entries("dataset") if entry.plugin.name == "builtin-datasets"]
    assert len(cards) == 29
    for card in cards:
        assert all([card.licence, card.label, card.faults, card.citation or card.synthetic, card.language != "und"])
        assert card.concept and (card.synthetic or card.bibtex.startswith("@"))
        assert all(len(remote.url.split("/")[5]) == 40 and len(remote.sha256) == 64 for remote in card.files)


@pytest.mark.parametrize(
    ("name", "said"), [("racism-gold", "never published.*vote1.*age; gender; location"), ("waseem-hovy", "tweets=PATH")]
)
def test_nothing_made_up_loads_under_a_real_name(name, said):
    with pytest.raises(hsbench.Error, match=said):
        load(name)


def test_racism_gold_keeps_majorities_of_yes_or_no():
    votes = ["Yes,yes,No,", "no,No,NO,Yes", "Yes,No,Unsure,", "Unsure,Unsure,Yes,", "Yes,Yes,No,No", "Yes,Yes,,"]
    rows = [f"post {n},{cast},40,F,Northmere" for n, cast in enumerate(votes)]
    Path("gold.csv").write_text("\n".join(["text,vote_1,Vote 2,vote3,rater4,age,gender,location", *rows]))
    posts = load("racism-gold:path=gold.csv")
    assert posts.to_frame()[["label", "age", "gender"]].to_numpy().tolist() == [[1, 40, "female"], [0, 40, "female"]]
    assert {reason: counts["unlabelled"] for reason, counts in posts.dropped.items()} == {
        "fewer than 3 votes": 1,
        "no majority of Yes or No": 3,
    }
    Path("gold.csv").write_text("text,A,B,C,verified\none,Yes,Y,No,No\ntwo,No,No,No,No")
    with pytest.raises(hsbench.Error, match="votes=A/B/C/verified"):
        load("racism-gold:path=gold.csv")
    assert load("racism-gold:path=gold.csv,votes=A/B/C").labels.tolist() == [1, 0]
    Path("gold.csv").write_text("text,vote1,vote2,vote3\npost,Yes,Yse,No")
    with pytest.raises(hsbench.Error, match=r"Line 2 .*'yse'"):
        load("racism-gold:path=gold.csv")


def test_labels_are_joined_to_the_users_tweets_and_the_lost_are_counted():
    labels = pd.DataFrame({"id": list("112345"), "label": ["none", "sexism", "racism", "none", "sexism", "none"]})
    tweets = [
        {"id": n, "text": f"post {n}", "user": {"id": 7, "screen_name": "x", "followers_count": 3}}
        for n in (1, 2, 3, 3, 9)
    ]
    Path("t.jsonl").write_text("\n".join(map(json.dumps, tweets)))
    ctx = hsbench.LoaderContext()
    joined = waseem.join(ctx, labels, ctx.read_posts("t.jsonl"))
    assert joined[["id", "label", "author", "followers"]].to_numpy().tolist() == [
        ["2", "racism", "7", 3],
        ["3", "none", "7", 3],
    ]
    assert {reason: list(rows) for reason, rows in ctx.drops}["tweet missing"] == ["sexism", "none"]


def test_tweets_matched_by_text_give_authors_but_never_labels():
    Path("t.csv").write_text("text,user_id,label\nRT @x: Café one,7,0\ntwo,8,0\ntwo,9,0\n", encoding="cp1252")
    published = pd.DataFrame({"text": ["café one", "two", "three"], "label": 1})
    joined = hydration.with_authors(hsbench.LoaderContext(), published, Path("t.csv:encoding=cp1252:sep=comma"))
    assert (joined["author"].fillna("").tolist(), joined["label"].tolist()) == (["7", "", ""], [1, 1, 1])


def test_maydas_shifted_and_date_formatted_counts_are_put_right():
    profile = ["A name", 7.0, "A bio", "", "2015-01-02 03:04:05", "", "A place", ""]
    counts = [datetime.date(1900, 1, 22), datetime.date(1901, 1, 1), datetime.time(0), 4.0]
    for handle in (["handle", ""], ["handle"], ["", "handle", ""]):
        row = mayda.read_row(["", "a post", "nefret", *[""] * 18, *handle, *profile, *counts, ""])
        assert list(row.values())[2:] == ["handle", "A name", "A bio", "A place", 22, 367, 0, 4]
