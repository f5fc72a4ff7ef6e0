import numpy as np
import pytest
from PIL import Image
from support import drawn, run, snapshot

import barkid
from barkid.explaining.evidence import EvidenceMapper
from barkid.explaining.faithfulness import against_chance
from barkid.learning.head_graph import head_weights
from barkid.photos.reader import read_photo

pytestmark = pytest.mark.slow


def test_the_shares_add_up_to_the_heads_linear_score(model):
    mapper, pixels = EvidenceMapper(model), read_photo(drawn("plated", 20, 0), 224).pixels
    embedded, head = model.backbone.run({"pixels": pixels[None]}), head_weights(model.file.head)
    features = embedded["features"][0]
    for label in range(4):
        poses = head["directions"][:, label:8:4] / head["scale"][:, None]
        nearer = ((features - head["centre"]) @ poses).argmax()
        shares = mapper.of(embedded, label)
        total = sum(grid.mean() for name, grid in shares.items() if name != "evidence")
        assert total == pytest.approx(features @ poses[:, nearer], abs=0.01)


def test_evidence_lies_on_the_half_that_shows_the_species(model):
    left, right = (read_photo(drawn(it, 20, 0), 224).pixels for it in ("furrowed", "papery"))
    halves, mapper = np.hstack([left[:, :112], right[:, 112:]]), EvidenceMapper(model)
    for label, side in ((0, 1), (1, -1)):
        evidence = mapper.evidence(halves, label)
        assert side * (evidence[:, :112].mean() - evidence[:, 112:].mean()) > evidence.std()


def test_each_photo_gets_an_upright_picture_without_exif(roll, fitted, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    drawn("plated", 20, 0).rotate(90, expand=True).save(roll / "t2/1a.jpg", exif=exif)
    (roll / "broken.jpg").touch()
    before, arguments = snapshot(roll), ("explain", roll, "--model", fitted, "--output")
    assert "Mangifera indica" in run(*arguments, tmp_path / "maps", expect=1).stdout
    assert len(snapshot(tmp_path / "maps")) == 7
    picture = Image.open(tmp_path / "maps/t2/1a.jpg.evidence.jpg")
    assert picture.size == (2 * 576, 768) and not picture.getexif()
    assert "--force" in run(*arguments, tmp_path / "maps", expect=2).stderr
    assert "among the photos" in run(*arguments, roll / "maps", expect=2).stderr
    assert snapshot(roll) == before


def test_the_builtin_models_maps_beat_chance_on_real_photos(shared):
    model = barkid.load()
    mapper = EvidenceMapper(model)
    paths = [max(folder.iterdir()) for folder in sorted((shared / "data/barkvn50").iterdir())]
    pairs = [
        against_chance(model, mapper, read_photo(it, 224).pixels, at)
        for at, it in enumerate(paths[::2])
    ]
    assert np.mean([ours.deletion - chance.deletion for ours, chance in pairs]) < 0
    assert np.mean([ours.insertion - chance.insertion for ours, chance in pairs]) > 0
