import csv
import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hsbench
from support import load, quick, same_predictions

TRICKY = ["NA", "null", 'She said "no", twice; really', "two\nlines", "=1+1", "tab\there", "naïve 🙂", '"Quoted" start']


@pytest.fixture
def clean(posts):
    table = posts[["text", "label", "author", "followers", "friends"]][:120].copy()
    table.loc[: len(TRICKY) - 1, "text"] = TRICKY
    table.insert(0, "id", [str(572342978255048705 + row) for row in range(120)])
    return table


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def lines(name, items):
    return write(name, "".join(json.dumps(item) + "\n" for item in items))


def saving(method, name, options="", **settings):
    def save(table):
        getattr(table, method)(name, index=False, **settings)
        return name + options

    return save


def csv_of(table, **settings):
    return table.to_csv(index=False, **settings)


def v1(row):
    user = {"id_str": row.author, "screen_name": "x", "followers_count": row.followers, "friends_count": row.friends}
    long = {"text": row.text[:5] + "…", "extended_tweet": {"full_text": row.text}}
    return {"id": int(row.id), "id_str": row.id, **long, "user": user, "label": row.label}


def v2_page(table):
    rows = list(table.itertuples())
    data = [
        {"id": row.id, "text": "cut…", "note_tweet": {"text": row.text}, "author_id": row.author, "label": row.label}
        for row in rows
    ]
    users = [
        {"id": row.author, "public_metrics": {"followers_count": row.followers, "following_count": row.friends}}
        for row in rows
    ]
    return {"data": data, "includes": {"users": users}}


def renamed_by_x(page):
    return json.loads(json.dumps(page).replace("note_tweet", "note_post"))


LOST = {"errors": [{"value": "20", "title": "Not Found Error", "resource_type": "tweet"}]}


def searched(table):
    return {"statuses": list(map(v1, table.itertuples())), "search_metadata": {"count": 100}}


def titled_sheet(table):
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="About")
        pd.DataFrame([["My study"]]).to_excel(book, sheet_name="Posts", index=False, header=False)
        table.to_excel(book, sheet_name="Posts", index=False, startrow=2, startcol=1)
        for row in book.sheets["Posts"].iter_rows():
            for cell in row:
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    return "a.xlsx:sheet=Posts"


def gzipped(name, text):
    Path(name).write_bytes(gzip.compress(text.encode()))
    return name


USUAL_NAMES = ["Tweet ID", "COMMENT_TEXT", " Class", "user_id", "followersCount", "Friends Count"]
FORMS = {
    "semicolons": saving("to_csv", "a.csv", sep=";"),
    "tabs": saving("to_csv", "a.tsv", sep="\t"),
    "tabs called csv": saving("to_csv", "a.csv", sep="\t"),
    "pipes": saving("to_csv", "a.txt", sep="|"),
    "all quoted": saving("to_csv", "a.csv", quoting=csv.QUOTE_ALL),
    "backslashed quotes": lambda t: write("a.csv", csv_of(t).replace('""no""', '\\"no\\"')),
    "windows": saving("to_csv", "a.csv", encoding="utf-8-sig", lineterminator="\r\n"),
    "utf-16": saving("to_csv", "a.txt", ":encoding=utf-16", encoding="utf-16", sep="\t"),
    "sep line": lambda t: write("a.csv", "sep=;\n" + csv_of(t, sep=";")),
    "title and blanks": lambda t: write(
        "a.csv", "Tweets,,\nExported,2020\n\n" + csv_of(t[:60]) + "\n,,,,,\n" + csv_of(t[60:]) + "\n"
    ),
    "usual names": lambda t: write("a.csv", csv_of(t.set_axis(USUAL_NAMES, axis=1))),
    "mapped names": lambda t: (
        write("a.csv", "Bericht\n" + csv_of(t.rename(columns={"text": "Beitrag", "label": "Urteil"})))
        + ":text=beitrag,label=Urteil"
    ),
    "no header": saving("to_csv", "a.csv", ":id=1,text=2,label=3,author=4,followers=5,friends=6", header=False),
    "worded labels": lambda t: write("a.csv", csv_of(t.assign(label=t["label"].map({0: " None ", 1: "HATE"})))),
    "yes and no": lambda t: write("a.csv", csv_of(t.assign(label=t["label"].map({0: "no", 1: "Yes "})))),
    "float labels": lambda t: write("a.csv", csv_of(t.astype({"label": float, "friends": float}))),
    "chosen labels": lambda t: write("a.csv", csv_of(t.assign(label=t["label"] * (1 + t.index % 2)))) + ":positive=1/2",
    "scores": lambda t: (
        write("a.csv", csv_of(t.assign(label=0.2 + t["label"] / 2), sep=";", decimal=",")) + ":threshold=0.7"
    ),
    "thousands": lambda t: write("a.csv", csv_of(t.assign(followers=t["followers"].map("{:,}".format)))),
    "dotted thousands": lambda t: write(
        "a.csv", csv_of(t.assign(friends=t["friends"].map("{:,}".format).str.replace(",", ".")), sep=";")
    ),
    "gzip": lambda t: gzipped("a.csv.gz", csv_of(t)),
    "json lines": lambda t: lines("a.jsonl", t.astype({"id": int, "label": bool}).to_dict("records")),
    "json lines, gzipped": lambda t: gzipped("a.jsonl.gz", t.to_json(orient="records", lines=True)),
    "json array": lambda t: write("a.json", "\ufeff" + t.to_json(orient="records", indent=2)),
    "json by column": lambda t: write("a.json", t.to_json()),
    "json by row": lambda t: write("a.json", t.to_json(orient="index")),
    "json, split": lambda t: write("a.json", t.to_json(orient="split")),
    "json in an object": lambda t: write("a.txt", json.dumps({"name": "mine", "posts": t.to_dict("records")})),
    "flat json with v2's names": lambda t: lines(
        "a.jsonl",
        t.rename(columns={"id": "tweet_id", "author": "author_id", "friends": "following"}).to_dict("records"),
    ),
    "two header rows": lambda t: write("a.csv", "Tweets, labels,,,Counts,\n" + csv_of(t)),
    "joined files": lambda t: write("a.csv", csv_of(t[:60]) + "\ufeff" + csv_of(t[60:].rename(columns=str.upper))),
    "empty rivals": lambda t: write(
        "a.csv", csv_of(t.assign(user_id=t["author"], author="", full_text=t["text"], text="…"))
    ),
    "parquet": lambda t: saving("to_parquet", "a.parquet")(t.astype({"id": int})),
    "sheet": titled_sheet,
    "twitter v1.1": lambda t: lines("a.json", map(v1, t.itertuples())),
    "twitter v1.1 searches": lambda t: lines("a.jsonl", [searched(t[:50]), searched(t[50:]), searched(t[:0])]),
    "x, with its new names": lambda t: lines("a.jsonl", [renamed_by_x(v2_page(t[:50])), renamed_by_x(v2_page(t[50:]))]),
    "a v2 lookup": lambda t: write("a.json", json.dumps({"data": t.to_dict("records"), **LOST}, indent=1)),
    "indented pages": lambda t: write(
        "a.json", "\n".join(json.dumps(v2_page(each), indent=1) for each in (t[:9], t[9:]))
    ),
    "flattened long posts": lambda t: write("a.csv", csv_of(t.assign(**{"note_post.text": t["text"], "text": "cut…"}))),
    "v2 lookups": lambda t: lines("a.jsonl", [v2_page(t[:50]) | LOST, LOST, v2_page(t[50:])]),
    "twitter v2": lambda t: lines("a.jsonl", [v2_page(t[:50]), v2_page(t[50:])]),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_posts_in_any_form_give_the_same_table_and_predictions(clean, form):
    spec = FORMS[form](clean)
    found = load(spec)
    assert found.to_frame()[list(clean)].to_dict("list") == clean.to_dict("list")
    assert not found.dropped
    assert same_predictions(
        *(quick(each, "char-tfidf+network", folds=2, cache=False).predictions() for each in (spec, clean))
    )


texts = st.text("ab ,;|\t\"\n'é", min_size=1, max_size=12).map(str.strip).filter(bool)


@given(st.lists(st.tuples(texts, st.integers(0, 1)), min_size=1, max_size=12), st.sampled_from(",;\t|"), st.booleans())
def test_any_properly_written_csv_is_read_back(rows, separator, label_first):
    table = pd.DataFrame(rows, columns=["text", "label"])
    table[table.columns[::-1] if label_first else table.columns].to_csv("a.csv", sep=separator, index=False)
    assert hsbench.load("a.csv")[["text", "label"]].to_dict("list") == table.to_dict("list")


@given(
    st.binary(max_size=60),
    st.sampled_from(["csv", "jsonl", "xlsx", "parquet", "csv.gz"]),
    st.sampled_from([b"", b"text,label\n", b'{"text":']),
)
def test_any_bytes_load_or_get_a_message(noise, suffix, start):
    Path(f"a.{suffix}").write_bytes(start + noise)
    try:
        assert len(load(f"a.{suffix}").table)
    except hsbench.Error as error:
        assert f"a.{suffix}" in error.cause or error.cause.startswith("a has")


ROWS = "".join(f"post {n},{n % 2}\n" for n in range(20))


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_stray_quotation_mark_swallows_no_rows(separator):
    text = f'text,label\n"never closed,1\n{ROWS}"so" it goes,0\na 5" nail,1\n'.replace(",", separator)
    posts = load(write("a.csv", text)).table["text"]
    assert (len(posts), posts[0], posts[21], posts[22]) == (23, '"never closed', '"so" it goes', 'a 5" nail')


def test_a_stray_mark_beside_properly_quoted_posts():
    posts = load(write("a.csv", f'text,label\n"open,1\n{ROWS}"one, two\nthree",0\n')).table["text"]
    assert (len(posts), posts[0], posts[21]) == (22, '"open', "one, two\nthree")


def test_a_row_with_two_posts_of_several_lines_is_one_row():
    rows = "".join(f"post {n},{n % 2},bio {n}\n" for n in range(20))
    assert len(load(write("a.csv", f'text,label,bio\n{rows}"one\ntwo",1,"three\nfour"\n')).table) == 21


@pytest.mark.parametrize("opening", ['"open,1', '"open,', '"open, then,1', '"open,7'])
def test_two_stray_marks_that_pair_up_are_ambiguous(opening):
    write("a.csv", f'text,label\n{opening}\n{ROWS}close",0\n{ROWS}')
    with pytest.raises(hsbench.Error, match=r"Lines 2 to 23 of a.csv.*quotes=false"):
        load("a.csv")
    assert len(load("a.csv:quotes=true").table) == 21
    if opening == '"open,1':
        assert len(load("a.csv:quotes=false").table) == 42


@pytest.mark.parametrize("first", ["post,1,Rare,5", "post,1,a,NA", "post,,Rare,"])
def test_an_unusual_first_row_is_not_taken_for_a_header(first):
    posts = load(
        write("a.csv", first + "\n" + "".join(f"post {n},{n % 2},a,{n}\n" for n in range(40))) + ":text=1,label=2"
    )
    assert len(posts.table) + sum(sum(counts.values()) for counts in posts.dropped.values()) == 41


def test_a_cell_merged_down_a_column_belongs_to_each_row():
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"author": "x", "text": list("abc"), "label": [0, 1, 0]}).to_excel(book, index=False)
        book.sheets["Sheet1"].merge_cells("A2:A4")
    assert load("a.xlsx").table["author"].tolist() == ["x"] * 3


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "is empty"),
        ("text,label\n", "is empty"),
        ("text,label\na,0\nb,1\nc,2\nd,2\n", r"2 \(2\), 0 \(1\), 1 \(1\).*a.csv:positive="),
        ("text,label\na,hate\nb,!hate\n", "not plain which labels"),
        (f"text,label,notes\n{ROWS}well, no,1\n", r"no \(1\)"),
        ("text,label\na,0.1\nb,0.9\n", "a.csv:threshold=0.5"),
        ("text,label\na,racism\nb,none\n", "positive=racism"),
        ("text,verdict\na,0\nb,1\n", "no label column.*text, verdict.*label=COLUMN"),
        ("text,class,target\na,0,1\nb,1,0\n", "several columns.*class, target"),
        ("text,text,label\na,b,1\nb,c,0\n", "several columns"),
        (f"text,label\n{ROWS}one, two,1\n", "Line 22 of a.csv has 3 fields"),
        ("text,label,followers\na,0,12\n\nb,1,lots\n", "Line 4 of a.csv: 'lots' in the followers column"),
        ('text,label,followers\na,0,"1,5"\nb,1,"1,234"\n', "Line 3 .* ambiguous"),
        ("text,label,user_id\na,0,1.17E+18\nb,1,1.17E+18\n", "rounded the author id"),
        ("text,label\ncaf\udce9,0\n", "not utf-8 text.*encoding="),
        ("text,label\n" + "x" * 60_001 + ",1\n", "Line 2 .* limit is 60,000"),
        ('{"text": "a", "label": 1}\n{"text": "b", "lab', "Line 2 of a.csv is not valid JSON"),
    ],
)
def test_a_bad_or_ambiguous_file_gets_a_message_that_names_the_cause(content, said):
    Path("a.csv").write_bytes(content.encode(errors="surrogateescape"))
    with pytest.raises(hsbench.Error, match=said):
        load("a.csv")


def test_several_sheets_are_named(clean):
    titled_sheet(clean)
    with pytest.raises(hsbench.Error, match=r"About, Posts.*sheet="):
        load("a.xlsx")


def test_a_label_that_no_post_has_is_refused():
    with pytest.raises(hsbench.Error, match="has the label 'racsim'"):
        load(write("a.csv", "text,label\na,racism\nb,none\n") + ":positive=racsim")


def test_rows_with_no_label_are_counted_and_never_negative():
    posts = load(write("a.csv", "text,label\na,1\nb,\nc,NA\nd,None\ne,0\nf\n"))
    assert (posts.labels.tolist(), posts.dropped["no label"]["unlabelled"]) == ([1, 0], 4)


def test_repeated_conflicting_and_rounded_ids():
    rows = "7,a,1\n7,a,1\n8,b,0\n8,b,1\n9,c,0\n9,d,1\n9-2,e,1\n1.17E+18,f,0\n1.17E+18,f,1\n,g,0\n"
    posts = load(write("a.csv", "id,text,label\n" + rows))
    assert "".join(posts.table["text"]) == "acdeffg"
    assert posts.table["id"].is_unique
    assert posts.dropped == {"conflicting labels": {"hate": 1, "other": 1}, "repeated row": {"hate": 1, "other": 0}}


def test_the_run_says_which_columns_and_labels_it_took(cli, clean):
    out = cli(
        "run",
        "-d",
        FORMS["usual names"](clean.assign(label=clean["label"].map({0: "no", 1: "yes"}))),
        "-f",
        "word-tfidf",
    ).out
    assert "text=COMMENT_TEXT, label=Class, author=user_id" in out
    assert "hate is yes; not hate is no" in out


def test_retweets_have_their_full_text_and_half_an_emoji_does_no_harm():
    user = {"id_str": "1", "screen_name": "poster"}
    original = {"text": "cut…", "extended_tweet": {"full_text": "the whole \ud83d"}, "user": {"screen_name": "first"}}
    reference = {"type": "retweeted", "id": "5", "text": "all of it", "author": {"username": "first"}}
    items = [
        {"id_str": "2", "text": "RT @first: cu…", "user": user, "retweeted_status": original, "label": 1},
        {"delete": {"status": {"id": 3}}},
        {"id": "4", "text": "RT @first: al…", "author_id": "1", "referenced_tweets": [reference], "label": 0},
    ]
    posts = load(lines("a.jsonl", items))
    assert posts.table["text"].tolist() == ["RT @first: the whole", "RT @first: all of it"]
    assert posts.dropped["no text"]["unlabelled"] == 1


def test_twarcs_csv_gives_the_posts_of_its_json():
    metrics = {"followers_count": 5, "following_count": 6, "listed_count": 7}
    users = [
        {"id": "11", "username": "poster", "name": "Sam", "public_metrics": {**metrics, "post_count": 8}},
        {"id": "12", "username": "first", "name": "Sam", "public_metrics": {**metrics, "post_count": 8}},
    ]
    original = {"id": "5", "author_id": "12", "text": "all…", "note_post": {"text": "all\nof it"}}
    retweet = {"id": "6", "author_id": "11", "text": "RT…", "referenced_posts": [{"type": "retweeted", "id": "5"}]}
    includes = {"users": users, "posts": [original], "places": [{"id": "p", "country_code": "PT"}]}
    data = [{**original, "label": 0, "geo": {"place_id": "p"}}, {**retweet, "label": 1}]
    Path("a.csv").write_text(
        "id,referenced_tweets.retweeted.id,author_id,retweeted_username,text,author.id,author.username,author.name,"
        + "".join(f"author.public_metrics.{name}," for name in [*metrics, "tweet_count"])
        + "geo.country_code,label\n5,,12,,all\\nof it,12,first,Sam,5,6,7,8,PT,0\n"
        + "6,5,11,first,all\\nof it,11,poster,Sam,5,6,7,8,,1\n"
    )
    expected = load(lines("a.json", [{"data": data, "includes": includes}])).table
    assert expected[["text", "statuses"]].to_numpy().tolist() == [["all\nof it", 8], ["RT @first: all\nof it", 8]]
    pd.testing.assert_frame_equal(load("a.csv").table[list(expected)], expected)


def test_a_dataframe_is_left_untouched(clean):
    before = clean.copy()
    quick(clean, folds=2)
    pd.testing.assert_frame_equal(clean, before)
