import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import Notes, drawn

import barkid
from barkid import demonstration

MANUAL = Path(__file__).parents[1] / "docs" / "python.md"


def test_every_public_name_is_listed_and_loads():
    assert {"embed", "fit", "identify", "Model", "__version__"} <= set(dir(barkid))
    assert sorted(barkid.__all__) == sorted(dir(barkid))
    assert all(getattr(barkid, name) is not None for name in barkid.__all__)
    with pytest.raises(AttributeError, match="identfy"):
        _ = barkid.identfy


def test_no_submodule_can_shadow_a_public_name():
    submodules = {module.name for module in pkgutil.iter_modules(barkid.__path__)}
    assert not submodules & set(barkid.__all__)


def test_listing_the_names_loads_none_of_them():
    code = "import barkid, sys; dir(barkid); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_embeddings_are_what_the_head_reads(model, labelled):
    folder = labelled / "plated/t0"
    embedded, results = barkid.embed(folder, backbone="builtin"), model.identify(folder)
    assert embedded.paths == [result.path for result in results]
    assert embedded.features.dtype == np.float32 and embedded.readable.all()
    probabilities, _ = model.head.classify({"features": embedded.features})
    best = [result.candidates[0].probability for result in results]
    assert probabilities.max(1) == pytest.approx(best, abs=1e-3)


def test_an_unreadable_photo_keeps_its_row(model, labelled, tmp_path):
    photo, picture = labelled / "ringed/t0/0.jpg", drawn("papery", 0, 0)
    photos = [b"not a photo", photo, tmp_path / "absent.jpg", picture]
    embedded = barkid.embed(photos, model, progress=(notes := Notes()))
    assert embedded.paths == [None, str(photo), str(tmp_path / "absent.jpg"), None]
    assert embedded.readable.tolist() == [False, True, False, True]
    assert np.isnan(embedded.features[[0, 2]]).all()
    assert np.array_equal(embedded.features[[1, 3]], barkid.embed([photo, picture], model).features)
    assert [file.path for file in embedded.unreadable] == ["row 0", str(tmp_path / "absent.jpg")]
    assert "The features of 2 photos are NaN" in notes.text


def test_an_array_of_paths_is_no_picture(model, labelled):
    paths = [str(labelled / f"ringed/t0/{number}.jpg") for number in range(2)]
    for kind in (str, object):
        assert barkid.embed(np.array(paths, kind), model).paths == paths


def test_no_photos_give_no_rows(model):
    assert barkid.embed([], model).features.shape == (0, model.head.inputs["features"][1])


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    smaller = {"TREES_PER_PATTERN": 4, "PHOTOS_PER_TREE": 2, "SURVEYED_TREES": 6}
    quicker = {"TAUGHT": ["plated", "furrowed"], "PHOTOS_PER_VISIT": 2, "draw_bark": drawn}
    for name, value in (smaller | quicker).items():
        monkeypatch.setattr(demonstration, name, value)
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S):
        exec(example, names)
    assert names["predictions"]["right"].mean() == names["scores"].accuracy > 0.5
    assert [bool(tree.ask) for tree in names["suggestions"]] == [False] * 2 + [True] * 4
    assert len(names["points"]) == len(names["embedded"].paths) == 12
    assert [point.trees for point in names["curve"].points] == [1, 3]
    assert "exists already" in capsys.readouterr().out


def test_help_has_something_to_say_of_every_public_name():
    assert [name for name in barkid.__all__ if not getattr(barkid, name).__doc__] == []


def test_the_manual_lists_every_function():
    functions = [name for name in barkid.__all__ if inspect.isfunction(getattr(barkid, name))]
    manual = MANUAL.read_text(encoding="utf-8")
    assert [name for name in functions if f"| `{name}(" not in manual] == []
