"""The first paper's E6: are a trained BarkNet-Lite's decisions grounded in bark?"""

import copy
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.stats import rankdata

from barkid.datasets.scan import examine, scan
from barkid.errors import DataError, ModelError
from barkid.experiments.gradcam import class_activation
from barkid.experiments.reference import reference_model
from barkid.experiments.study import Setting
from barkid.explaining.evidence import EvidenceMapper, enlarge
from barkid.explaining.explain import side_by_side
from barkid.explaining.faithfulness import faithfulness, random_map
from barkid.model.graphs import Floats
from barkid.model.naming import LabelLookup
from barkid.model.runtime import Model
from barkid.parallel import map_in_order
from barkid.photos.reader import DecodedPhoto
from barkid.photos.thumbnail import jpeg_url
from barkid.reporting.document import Cell, Gallery, Picture, Table, percent
from barkid.training.augment import to_unit_range
from barkid.training.barknet import BarkNetLite
from barkid.training.finish import rebuild_network
from barkid.training.recipe import BARKNET

MOST_PICTURED = 60
MOST_ERRORS_PICTURED = 8
RANDOMISED_PHOTOS = 20
PUBLISHED = {"Grad-CAM": "0.298 and 0.476", "Random": "0.342 and 0.354"}


@dataclass(frozen=True)
class Case:
    photo: DecodedPhoto
    truth: int
    answer: int


def explanations(setting: Setting) -> list[Table | Gallery]:
    samples = setting.with_split()
    model = reference_model(setting, samples)
    if model.card.backbone.name != BARKNET:
        raise ModelError(
            "Grad-CAM needs a BarkNet-Lite. For any other model, use `barkid explain`."
        )
    lookup = LabelLookup(model.card.labels)
    tests = [it for it in samples if it.split == "test" and lookup.find(it.label) is not None]
    chosen = random.Random(0).sample(tests, min(len(tests), setting.budget.explained_photos))
    entries, _ = scan(chosen, lambda path: examine(path, model.side), setting.progress)
    learned = model.file.memory.learned
    if seen := sum(entry.facts.hash in learned for entry in entries):
        setting.progress.notice(f"Left out {seen} test photos that the model learned from.")
    cases = [
        Case(
            it.content,
            lookup.find(it.sample.label) or 0,
            int(model.forward(it.content.pixels)[0].argmax()),
        )
        for it in entries
        if it.facts.hash not in learned
    ]
    if not cases:
        raise DataError("No readable test photo is new to the model, with a label that it knows.")
    study = _Explainer(model, setting)
    return [study.faithfulness(cases), *study.randomisation(cases), *study.panels(cases)]


class _Explainer:
    def __init__(self, model: Model, setting: Setting) -> None:
        network = rebuild_network(model.file)
        assert isinstance(network, BarkNetLite)
        self.model, self.network, self.progress = model, network, setting.progress
        self.stages = [str(number) for number in sorted(network.config.stages)]

    def cam(
        self,
        case: Case,
        label: int,
        *,
        plus: bool = False,
        stage: str = "",
        network: BarkNetLite | None = None,
    ) -> Floats:
        """On the last convolution of a texture stage: the final one, unless named."""
        network = network or self.network
        layer = network.get_submodule(f"stages.{stage or self.stages[-1]}.texture.project")
        image = to_unit_range(torch.tensor(case.photo.pixels)[None])
        return enlarge(
            class_activation(network, layer, image, label, plus=plus), case.photo.pixels.shape[:2]
        )

    def faithfulness(self, cases: Sequence[Case]) -> Table:
        mapper = EvidenceMapper(self.model)
        methods = {
            "Grad-CAM": [self.cam(it, it.answer) for it in cases],
            "Grad-CAM++": [self.cam(it, it.answer, plus=True) for it in cases],
            "barkid explain": [mapper.evidence(it.photo.pixels, it.answer) for it in cases],
            "Random": [random_map(len(it.photo.pixels), seed) for seed, it in enumerate(cases)],
        }
        rows: list[list[Cell]] = []
        for name, maps in methods.items():
            measuring = map_in_order(
                lambda pair: self._measure(*pair), zip(cases, maps, strict=True)
            )
            deletion, insertion, drop, rise = np.mean(
                list(self.progress.track(measuring, name, len(maps))), 0
            )
            areas = round(float(deletion), 3), round(float(insertion), 3)
            rows.append([name, *areas, percent(drop), percent(rise), PUBLISHED.get(name)])
        header = [
            "Map",
            "Deletion AUC",
            "Insertion AUC",
            "Average drop %",
            "Increase in confidence %",
        ]
        title = f"Faithfulness over {len(cases)} test photos (lower deletion and drop are better)"
        return Table("faithfulness", title, [*header, "Published AUCs, on BarkBD"], rows)

    def randomisation(self, cases: Sequence[Case]) -> list[Table | Gallery]:
        """Adebayo et al.'s check: a map that survives random weights never depended on them."""
        cases, network = cases[:RANDOMISED_PHOTOS], copy.deepcopy(self.network)
        originals = [self.cam(it, it.answer) for it in cases]
        pictures = [self._picture("Trained weights", cases[0], originals[0])]
        rows: list[list[Cell]] = []
        torch.manual_seed(0)
        for part in ("classifier", *(f"stages.{it}" for it in reversed(self.stages)), "stem"):
            for module in network.get_submodule(part).modules():
                getattr(module, "reset_parameters", lambda: None)()
            maps = [self.cam(it, it.answer, network=network) for it in cases]
            likeness = np.mean(
                [_rank_correlation(*pair) for pair in zip(originals, maps, strict=True)]
            )
            rows.append([part, round(float(likeness), 3)])
            pictures.append(self._picture(f"Random down to {part}", cases[0], maps[0]))
        header = ["Random down to", "Rank correlation with the trained map"]
        return [
            Table("randomisation", "Cascading weight randomisation", header, rows),
            Gallery("Randomised maps", pictures),
        ]

    def panels(self, cases: Sequence[Case]) -> list[Gallery]:
        names = [label.label for label in self.model.card.labels]
        right = sorted({it.truth: it for it in cases if it.truth == it.answer}.items())[
            :MOST_PICTURED
        ]
        wrong = [it for it in cases if it.truth != it.answer][:MOST_ERRORS_PICTURED]
        by_class = [self._picture(names[label], it, self.cam(it, label)) for label, it in right]
        by_stage = [
            self._picture(
                f"{names[it.truth]}, stage {stage}", it, self.cam(it, it.answer, stage=stage)
            )
            for it in cases[:2]
            for stage in self.stages
        ]
        errors = [
            self._picture(f"{role}: {names[label]}", it, self.cam(it, label))
            for it in wrong
            for role, label in (("True", it.truth), ("Predicted", it.answer))
        ]
        return [
            Gallery("Grad-CAM by class", by_class),
            Gallery("By stage", by_stage),
            Gallery("Errors", errors),
        ]

    def _measure(self, case: Case, evidence: Floats) -> tuple[float, float, float, float]:
        def probability(pixels: np.typing.NDArray[np.uint8]) -> float:
            return float(self.model.forward(pixels)[0][case.answer])

        pixels = case.photo.pixels
        areas = faithfulness(pixels, evidence, probability)
        mask = (evidence - evidence.min()) / (np.ptp(evidence) + 1e-12)
        whole, masked = (
            probability(pixels),
            probability((pixels * mask[..., None]).astype(np.uint8)),
        )
        return areas.deletion, areas.insertion, max(0, whole - masked) / whole, masked > whole

    @staticmethod
    def _picture(caption: str, case: Case, evidence: Floats) -> Picture:
        image = side_by_side(case.photo, evidence)
        image.thumbnail((260, 260))
        return Picture(caption, jpeg_url(image))


def _rank_correlation(first: Floats, second: Floats) -> float:
    """Spearman's; 0 for a map that has collapsed to one value."""
    if not (np.ptp(first) and np.ptp(second)):
        return 0.0
    return float(np.corrcoef(rankdata(first), rankdata(second))[0, 1])
