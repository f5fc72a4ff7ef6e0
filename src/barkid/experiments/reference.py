"""The one model that `explain` and `deploy` study."""

from collections.abc import Sequence

from barkid.datasets.dataset import Sample
from barkid.experiments.study import Setting
from barkid.model.runtime import Model, load
from barkid.training.finish import finish
from barkid.training.learn import learn
from barkid.training.recipe import BARKNET


def reference_model(setting: Setting, samples: Sequence[Sample]) -> Model:
    if named := setting.options.model:
        return load(None if named == "builtin" else named)
    recipe, folder = setting.recipe(BARKNET, samples), setting.folder / "runs" / "reference"
    learned = learn(
        samples, folder, recipe, device=setting.options.device, progress=setting.progress
    )
    is_written = learned.run.scores.exists()
    return load(learned.run.model if is_written else finish(learned, setting.progress).path)
