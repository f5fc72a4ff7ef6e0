import shutil
import zipfile
from datetime import datetime

import numpy as np
import pytest
from support import TAUGHT, Notes, draw_folder, drawn, read_csv, run, write_text

import barkid
from barkid.learning import features, poses
from barkid.learning.head_graph import apply_head
from barkid.learning.poses import POSES
from barkid.learning.texture_head import PHOTOS_WORTH_OF_SPHERE, SHRINKAGES, fit_texture_head
from barkid.model.file import ModelFile
from barkid.photos.drawn import save_photo

pytestmark = pytest.mark.slow


def fit(data, folder, name="m", **options):
    options.setdefault("backbone", None if "add_to" in options else "builtin")
    notes = Notes()
    return barkid.fit(data, folder / f"{name}.barkid", progress=notes, **options), notes.text


def best_labels(path, pictures):
    return [result.candidates[0].label for result in barkid.load(path).identify(pictures)]


def in_views(points):
    return np.stack([points] * POSES, 1)


def test_the_head_graph_is_the_whitened_cosine():
    random = np.random.default_rng(0)
    targets, rows = np.repeat(range(4), 40), np.arange(160)
    points = (
        random.normal(size=(160, 12)) @ random.normal(size=(12, 12))
        + random.normal(size=(4, 12))[targets]
    )
    z = (points - points.mean(0)) / points.std(0)
    means = np.stack([z[targets == each].mean(0) for each in range(4)])
    within = np.cov((z - means[targets]).T, bias=True)
    shrinkage = max(SHRINKAGES)
    precision = np.linalg.inv(
        (1 - shrinkage) * within + shrinkage * within.trace() / 12 * np.eye(12)
    )
    lengths = [np.sqrt(np.einsum("ij,jk,ik->i", it, precision, it)) for it in (z, means)]
    by_means = z @ precision @ means.T / np.outer(*lengths)
    by_photos = (z @ precision @ z.T / np.outer(lengths[0], lengths[0])).clip(0)
    by_exemplars = np.linalg.norm(by_photos.reshape(160, 4, 40), 16, axis=2)
    output = apply_head(
        fit_texture_head(in_views(points), targets, rows, 4), in_views(points), rows
    )
    assert np.allclose(output.scores, (by_means + by_exemplars) / 2, atol=0.01)


def test_small_axes_are_whitened_beside_huge_ones():
    random = np.random.default_rng(0)
    causes = random.normal(size=(1500, 200)) / np.arange(1, 201) ** 0.7
    points = causes @ random.normal(size=(200, 600))
    head = fit_texture_head(in_views(points), np.arange(1500) % 2, np.arange(1500), 2)
    z = (points - points.mean(0)) / head.scale
    variances = np.linalg.eigvalsh(z.T @ z / 1500)[::-1]
    shrinkage = PHOTOS_WORTH_OF_SPHERE / 1500
    floor = shrinkage * variances.mean()
    exact = (variances * floor / ((1 - shrinkage) * variances + floor)).sum()
    whitened = np.square(z).sum(1) - np.square(z @ head.muted).sum(1)
    assert whitened.mean() == pytest.approx(exact, rel=0.02)


def test_an_odd_photo_of_a_species_is_more_familiar_than_a_species_between_two():
    random = np.random.default_rng(0)
    means, targets = random.normal(size=(30, 400)), np.repeat(range(30), 20)
    points = in_views(means[targets] + random.normal(size=(600, 400)))
    head = fit_texture_head(points, targets, np.arange(600), 30)
    odd = means + 2 * random.normal(size=means.shape)
    between = (means + np.roll(means, 1, 0)) / 2
    angles = (
        apply_head(head, in_views(it), np.arange(30)).familiarity[:, 0] for it in (odd, between)
    )
    assert np.quantile(next(angles), 0.2) > next(angles).max()


@pytest.mark.parametrize(("photos", "labels", "width"), [(2, 2, 50), (40, 20, 6), (8, 2, 2)])
@pytest.mark.parametrize("spread", [0, 1])
def test_the_head_stays_finite_on_too_little_to_go_on(photos, labels, width, spread):
    points = in_views(spread * np.random.default_rng(0).normal(size=(photos, width)))
    rows = np.arange(photos)
    output = apply_head(fit_texture_head(points, rows % labels, rows, labels), points + 1, rows)
    assert np.isfinite(output.scores).all() and np.isfinite(output.familiarity).all()


def test_it_cross_validates_by_tree_and_earns_its_threshold(model):
    card = model.card
    assert card.estimate.method == "5-fold cross-validation by tree"
    assert not card.estimate.upper_bound
    assert card.estimate.scores.count == 120 == sum(label.photos for label in card.labels)
    assert card.estimate.scores.identified_right >= 0.98
    assert 0.8 <= card.thresholds.photo < 1


def test_validation_shares_no_tree_with_training(tmp_path):
    """Each label is a mix of unrelated trees, so only a leak could score well."""
    patterns = ["furrowed", "plated", "papery", "ringed", "warty", "mottled"]
    for number, pattern in enumerate(patterns):
        for photo in range(10):
            save_photo(
                drawn(pattern, 0, photo),
                tmp_path / "d" / "ab"[number % 2] / pattern / f"{photo}.jpg",
            )
    card = fit(tmp_path / "d", tmp_path)[0].card
    assert card.estimate.scores.accuracy < 0.8
    assert card.thresholds.photo is None
    assert {it.status for it in barkid.load(tmp_path / "m.barkid").identify(tmp_path / "d")} <= {
        "uncertain",
        "unfamiliar",
    }


def test_without_trees_the_figure_is_an_upper_bound(tmp_path):
    data = draw_folder(tmp_path / "d", TAUGHT[:2], range(2), 6, tree_folders=False)
    printed = run("fit", data, "--backbone", "builtin", "--output", tmp_path / "m.barkid").stdout
    for words in ("Expected accuracy", "95% interval", "will need review", "upper bound"):
        assert words in printed
    assert "best answer is `uncertain`" in printed  # Under 59 photos can't show 98%.


def test_test_rows_are_never_learned_and_val_rows_only_validate(labelled, tmp_path):
    table = barkid.split_data(labelled, tmp_path / "s.csv").path
    splits = [row["split"] for row in read_csv(table)]
    result, _ = fit(table, tmp_path)
    remembered = [photo.split for photo in barkid.load(result.path).file.memory.photos]
    assert sorted(remembered) == sorted(split for split in splits if split != "test")
    assert (result.card.estimate.method, result.card.estimate.scores.count) == ("the val rows", 24)


def test_val_rows_that_share_a_tree_with_training_do_not_validate(labelled, tmp_path):
    table = barkid.split_data(labelled, tmp_path / "s.csv", by="photo").path
    result, notes = fit(table, tmp_path)
    assert "share a tree" in notes
    assert "cross-validation by tree" in result.card.estimate.method


def test_a_photo_under_two_labels_is_left_out(labelled, tmp_path):
    data = shutil.copytree(labelled, tmp_path / "d")
    shutil.copy(data / "plated/t0/0.jpg", data / "ringed/t0/twice.jpg")
    result, notes = fit(data, tmp_path)
    assert "2 files filed under two labels" in notes
    assert sum(label.photos for label in result.card.labels) == 119


def test_a_second_fit_does_only_new_photos(labelled, fitted, tmp_path, monkeypatch):
    data = shutil.copytree(labelled, tmp_path / "renamed")
    save_photo(drawn("plated", 77, 0), data / "plated/t0/new.jpg")
    decoded, decoder = [], features.PhotoDecoder
    monkeypatch.setattr(features, "PhotoDecoder", lambda it: decoded.append(it.name) or decoder(it))
    fit(data, tmp_path)
    assert decoded == ["new.jpg"]


def test_few_photos_are_learned_upside_down_too_whatever_was_cached(tmp_path, monkeypatch):
    twelve = draw_folder(tmp_path / "twelve", TAUGHT[:2], range(3), 2)

    def remembered(name, few_photos, data=twelve, **options):
        monkeypatch.setattr(poses, "FEW_PHOTOS", few_photos)
        result, notes = fit(data, tmp_path, name, **options)
        return ModelFile(result.path).memory.features, notes

    monkeypatch.setenv("BARKID_CACHE", str(tmp_path / "cache"))
    many, _ = remembered("many", 11)
    few, notes = remembered("few", 12)
    assert (many.shape[1], few.shape[1]) == (3, 4) and "in the cache" not in notes
    assert np.array_equal(few[:, :3], many) and not np.array_equal(few[:, 3], few[:, 0])
    new = draw_folder(tmp_path / "new", ["warty"], range(2), 2)
    grown, _ = remembered("grown", 12, new, add_to=tmp_path / "few.barkid")
    assert grown.shape[:2] == (16, 3)


def test_a_cache_that_cannot_be_written_does_not_stop_it(tmp_path, monkeypatch):
    monkeypatch.setenv("BARKID_CACHE", str(write_text(tmp_path / "a file", "")))
    result, notes = fit(draw_folder(tmp_path / "twelve", TAUGHT[:2], range(3), 2), tmp_path)
    assert result.path.exists() and notes.count("without the cache") == 1


def test_add_to_equals_fitting_everything_and_needs_no_earlier_photo(labelled, tmp_path):
    earlier = shutil.copytree(labelled, tmp_path / "earlier")
    new = draw_folder(tmp_path / "new", ["warty"], range(3), 6)
    first, _ = fit(earlier, tmp_path, "first")
    whole, _ = fit(shutil.copytree(new, earlier, dirs_exist_ok=True), tmp_path, "whole")
    shutil.rmtree(earlier)
    added, _ = fit(new, tmp_path, "added", add_to=first.path)
    assert (added.card.estimate, added.card.labels) == (whole.card.estimate, whole.card.labels)
    assert added.card.estimate.need_more_trees == ["warty"]
    assert best_labels(added.path, [drawn("warty", 9, 0), drawn("plated", 9, 0)]) == [
        "warty",
        "plated",
    ]


def test_add_to_keeps_names_and_can_correct_a_label(labelled, fitted, tmp_path):
    table = write_text(
        tmp_path / "t.csv", f"path,label\n{labelled}/plated/t0/0.jpg,mangifera indica\n"
    )
    result, notes = fit(table, tmp_path, add_to=fitted)
    assert "Changed the label of 1 earlier photo" in notes
    photos = {label.species: label.photos for label in result.card.labels}
    assert (photos["Mangifera indica"], photos["Ficus racemosa"], len(photos)) == (31, 29, 4)


def test_add_to_never_replaces_its_input(labelled, fitted):
    with pytest.raises(barkid.OutputError, match="is an input"):
        barkid.fit(labelled, fitted, add_to=fitted, force=True)


def test_photos_like_other_are_unfamiliar(labelled, tmp_path):
    data = shutil.copytree(labelled, tmp_path / "d")
    (data / "Other").mkdir()
    for pattern in ("plated", "papery"):
        for tree in (data / pattern).iterdir():
            tree.rename(data / "Other" / f"{pattern}{tree.name}")
    result, _ = fit(data, tmp_path)
    assert [label.label for label in result.card.labels] == ["furrowed", "ringed"]
    model = barkid.load(result.path)
    others = [drawn(pattern, tree, 0) for pattern in ("plated", "papery") for tree in range(20, 26)]
    assert {it.status for it in model.identify(others)} == {"unfamiliar"}
    assert "ringed" in {
        it.species for it in model.identify(drawn("ringed", it, 0) for it in range(20, 26))
    }


def test_cameras_and_days_are_held_out_and_stay_out_of_the_file(tmp_path):
    for pattern in TAUGHT[:2]:
        for tree in range(4):
            for photo in range(3):
                path = tmp_path / "d" / pattern / f"at 25.7439 {tree}" / f"{photo}.jpg"
                taken = datetime(2026, 3, 1 + tree // 2)
                save_photo(
                    drawn(pattern, tree, photo), path, (25.7439, 89.1), taken, f"Phone {tree % 2}"
                )
    result, _ = fit(tmp_path / "d", tmp_path)
    assert [(it.name, it.photos, it.accuracy, it.shares_trees) for it in result.conditions] == [
        (name, 12, 1.0, False) for name in ("Phone 0", "Phone 1", "2026-03-01", "2026-03-02")
    ]
    with zipfile.ZipFile(result.path) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    for secret in ("Phone 0", "2026-03", "25.7439", str(tmp_path)):
        assert secret.encode() not in content


def test_a_species_with_one_photo_is_learned_but_not_validated(labelled, tmp_path):
    data = draw_folder(shutil.copytree(labelled, tmp_path / "d"), ["warty"], [0], 1)
    result, _ = fit(data, tmp_path)
    assert result.card.estimate.not_validated == ["warty"]
    assert best_labels(result.path, drawn("warty", 9, 0)) == ["warty"]


@pytest.mark.parametrize("photos", [1, 6])
def test_one_tree_a_species_gives_a_model_that_claims_nothing(tmp_path, photos):
    result, _ = fit(draw_folder(tmp_path / "d", TAUGHT, [0], photos), tmp_path)
    assert result.card.estimate.scores is None and result.card.thresholds.photo is None
    assert best_labels(result.path, drawn("ringed", 9, 0)) == ["ringed"]


def test_hopeless_data_gets_a_message(tmp_path):
    (tmp_path / "empty").mkdir()
    single = draw_folder(tmp_path / "single", ["plated"], [0], 2)
    for data, cause in (
        ("empty", "no photos"),
        (single, "Only one label, plated"),
        ("gone", "does not exist"),
    ):
        assert (
            cause in run("fit", tmp_path / data, "--output", tmp_path / "m.barkid", expect=2).stderr
        )
    assert not (tmp_path / "m.barkid").exists()


def test_a_missing_file_is_named_and_the_rest_are_fitted(labelled, tmp_path):
    rows = "".join(f"{path},{path.parts[-3]}\n" for path in labelled.glob("*/t0/*.jpg"))
    table = write_text(tmp_path / "t.csv", f"path,label\n{rows}gone.jpg,plated\n")
    done = run("fit", table, "--backbone=builtin", "--output", tmp_path / "m.barkid", expect=1)
    assert "gone.jpg (the photo is missing)" in done.stderr
    assert len(barkid.load(tmp_path / "m.barkid").card.labels) == 4


def test_add_to_validates_every_label_and_merges_names(fitted, tmp_path):
    draw_folder(tmp_path / "new/train", ["warty"], range(3), 6)
    draw_folder(tmp_path / "new/val", ["warty"], [3], 6)
    names = write_text(tmp_path / "names.csv", "label,fr\nfurrowed,Manguier\n")
    card = fit(tmp_path / "new", tmp_path, add_to=fitted, names=names)[0].card
    assert (card.estimate.scores.count, card.estimate.not_validated) == (144, [])
    assert (card.labels[0].species, set(card.labels[0].common_names)) == (
        "Mangifera indica",
        {"en", "bn", "fr"},
    )
    with pytest.raises(barkid.DataError, match="no readable photo"):
        fit(
            write_text(tmp_path / "t.csv", "path,label\ngone.jpg,warty\n"),
            tmp_path,
            "n",
            add_to=fitted,
        )


def test_it_never_replaces_a_child_table(tmp_path):
    child = write_text(tmp_path / "photos.csv", "tree,path\n1,a.jpg\n")
    options = barkid.TableOptions(child_table=child)
    with pytest.raises(barkid.OutputError, match="is an input"):
        barkid.fit(tmp_path / "trees.csv", child, table=options, force=True)
