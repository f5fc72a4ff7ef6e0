import hashlib
import json
import shutil
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ImageFilter
from support import TAUGHT, draw_folder, drawn, read_csv, run, snapshot, write_text

import barkid
from barkid.datasets.dataset import Sample
from barkid.datasets.duplicates import connected, copy_pairs, with_a_copy_among
from barkid.datasets.findings import findings
from barkid.datasets.partition import capture_order, partition
from barkid.datasets.scan import Entry
from barkid.datasets.suspicions import shortcuts, similar_labels
from barkid.photos.drawn import save_photo
from barkid.photos.facts import Facts


def entry(number, label, tree=None, content=None):
    digest = hashlib.sha256(str(number if content is None else content).encode()).hexdigest()
    return Entry(Sample(f"{number}.jpg", label, tree), Facts(digest, digest), None)


@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.sampled_from([None, *"12345"]), st.integers(0, 60)),
        min_size=1,
    ),
    st.integers(0, 99),
)
def test_no_tree_or_duplicate_is_ever_on_two_sides(rows, seed):
    entries = capture_order([entry(number, *row) for number, row in enumerate(rows)])
    sides = defaultdict(set)
    for each, part in zip(entries, partition(entries, [0.7, 0.15, 0.15], seed), strict=True):
        sides[each.facts.hash].add(part)
        if each.sample.tree:
            sides[each.sample.label, each.sample.tree].add(part)
    assert all(len(parts) == 1 for parts in sides.values())


@given(st.integers(20, 200), st.integers(0, 99))
def test_without_trees_each_part_is_one_block_of_its_share(size, seed):
    parts = partition([entry(number, "a") for number in range(size)], [0.7, 0.15, 0.15], seed)
    assert len(list(groupby(parts))) == 3
    assert abs(parts.count(0) - 0.7 * size) <= 1


def test_split_is_by_tree_stratified_and_seeded(labelled, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        run("data", "split", labelled, "--output", tmp_path / f"{name}.csv", "--seed", seed)
    rows = read_csv(tmp_path / "a.csv")
    assert rows == read_csv(tmp_path / "b.csv") != read_csv(tmp_path / "c.csv")
    assert all((tmp_path / row["path"]).is_file() for row in rows)
    assert len({(row["label"], row["tree"], row["split"]) for row in rows}) == 20
    assert len({(row["label"], row["split"]) for row in rows}) == 12
    assert barkid.check_data(tmp_path / "a.csv").split_leaks == []


def test_a_split_by_photo_leaks_and_check_says_so(labelled, tmp_path):
    result = barkid.split_data(labelled, tmp_path / "s.csv", by="photo", shares=(80, 0, 20))
    assert result.counts == {"test": 24, "train": 96}
    assert len(barkid.check_data(result.path).split_leaks) > 10


def test_folds(labelled, tmp_path):
    rows = read_csv(barkid.split_data(labelled, tmp_path / "s.csv", folds=5).path)
    assert set(Counter((row["label"], row["fold"]) for row in rows).values()) == {6}


def test_blocks_follow_capture_time_not_names(tmp_path):
    minutes = [number * 7 % 20 for number in range(20)]
    for number, minute in enumerate(minutes):
        taken = datetime(2026, 1, 1) + timedelta(minutes=minute)
        save_photo(
            drawn("warty", 0, number), tmp_path / "d" / "a" / f"{number}.jpg", taken_at=taken
        )
    rows = read_csv(barkid.split_data(tmp_path / "d", tmp_path / "s.csv").path)
    by_time = sorted(rows, key=lambda row: minutes[int(row["path"][4:-4])])
    assert len(list(groupby(row["split"] for row in by_time))) == 3


def test_check_finds_each_kind_of_fault_and_changes_nothing(tmp_path):
    data = draw_folder(tmp_path / "d", TAUGHT, range(2), 6, tree_folders=False)
    shutil.copy(data / "plated/IMG_0_0.jpg", data / "ringed/twice.jpg")
    drawn("papery", 0, 0).resize((180, 240)).save(data / "papery/smaller.jpg")
    drawn("papery", 5, 0).filter(ImageFilter.GaussianBlur(4)).save(data / "papery/soft.jpg")
    (data / "papery/broken.jpg").write_bytes(b"no")
    for photo in range(12):
        save_photo(drawn("furrowed", 9, photo), data / f"furowed/{photo}.jpg", camera="<b>x</b>")
    before = snapshot(data)

    done = run("data", "check", data, "--json", "--output", tmp_path / "check.html", expect=1)
    report = json.loads(done.stdout)
    assert [{it["label"] for it in group} for group in report["under_two_labels"]] == [
        {"plated", "ringed"}
    ]
    assert len(report["exact_duplicates"]) == len(report["near_duplicates"]) == 1
    assert report["similar_labels"] == [["furowed", "furrowed"]]
    assert [(it["property"], it["labels"]) for it in report["shortcuts"]] == [
        ("camera", ["furowed"])
    ]
    assert [it["path"][-8:] for it in report["quality"]] == ["soft.jpg"]
    assert report["unreadable"][0]["path"].endswith("broken.jpg")
    page = (tmp_path / "check.html").read_text(encoding="utf-8")
    assert "data:image/jpeg" in page and "<b>x</b>" not in page and "&lt;b&gt;x" in page
    assert snapshot(data) == before
    assert "One photo under two labels (1)" in run("data", "check", data, expect=1).stdout


def test_a_sound_data_set_has_no_findings(labelled):
    assert "No problems found." in run("data", "check", labelled).stdout


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("Khaya senegalensis", "Khaya senegalensis A.Juss", True),
        ("Prunnus", "Prunus salicina", True),
        ("Quercus alba", "Quercus rubra", False),
        ("Wrightia", "Wrightia religiosa", False),
        ("species 101", "species 102", False),
    ],
)
def test_similar_labels(first, second, alike):
    assert bool(list(similar_labels([first, second]))) == alike


def test_a_camera_used_for_every_label_is_no_shortcut():
    labels = [label for label in "abcd" for _ in range(30)]
    assert list(shortcuts("camera", ["x", "y", "z"] * 40, labels)) == []


def test_check_reports_unlabelled_rows_merged_labels_and_untrained_species(labelled, tmp_path):
    rows = ["plated/t0,oak,train", "plated/t1,Oak,train", "papery/t0,,train", "ringed/t0,elm,test"]
    lines = (f"{labelled}/{row.replace(',', '/0.jpg,', 1)}\n" for row in rows)
    check = barkid.check_data(write_text(tmp_path / "t.csv", "path,label,split\n" + "".join(lines)))
    assert check.unlabelled == [f"{labelled}/papery/t0/0.jpg"]
    assert (check.merged_labels, check.untrained_labels) == ([["Oak", "oak"]], ["elm"])
    assert [(it.title, it.cases[0].text) for it in findings(check)] == [
        ("Photos with no label", "papery/t0/0.jpg"),
        ("Species with no training photos", "elm"),
        ("Labels that were merged", "'Oak' / 'oak'"),
    ]


def test_check_names_the_very_pair_that_leaks_or_has_two_labels(labelled, tmp_path):
    shutil.copytree(labelled / "plated", tmp_path, dirs_exist_ok=True)
    shutil.copy(tmp_path / "t0/5.jpg", tmp_path / "t1/copy.jpg")
    rows = ["t0/0.jpg,oak,0,train", "t0/5.jpg,oak,0,train", "t1/0.jpg,oak,1,test"]
    rows += ["t1/copy.jpg,oak,1,test", "t2/0.jpg,oak,2,train", "t2/0.jpg,elm,2,train"]
    table = write_text(tmp_path / "t.csv", "path,label,tree,split\n" + "\n".join(rows))
    cases = {
        it.title: [case.text for case in it.cases] for it in findings(barkid.check_data(table))
    }
    assert cases["One photo under two labels"] == ["t2/0.jpg (oak, train), t2/0.jpg (elm, train)"]
    assert cases["Leaks across splits"] == [
        "copies of one photo: t1/copy.jpg (oak, test), t0/5.jpg (oak, train)"
    ]


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_the_search_for_near_duplicates_equals_comparing_every_pair(seed):
    random = np.random.default_rng(seed)
    originals = random.random((60, 256)) < 0.5
    bits = originals[random.integers(60, size=300)] ^ (random.random((300, 256)) < 0.07)
    near = (bits[:, None] != bits).sum(2) <= 32
    signatures = [np.packbits(row).tobytes().hex() for row in bits]
    found = connected(300, list(copy_pairs([Facts("", it) for it in signatures])))
    assert found.tolist() == connected(300, np.argwhere(near)).tolist()
    expected = set(np.flatnonzero(near[:100, 100:].any(1)).tolist())
    assert with_a_copy_among(signatures[:100], signatures[100:], 32) == expected
