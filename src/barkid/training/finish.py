"""From a trained network to a model file, and back."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from barkid.datasets.scan import Unreadable
from barkid.errors import ModelError
from barkid.files import write_bytes
from barkid.learning import training_set
from barkid.learning.calibration import judge
from barkid.learning.gathered import with_credit
from barkid.learning.half_precision import store_as_half
from barkid.learning.own_head import choose_head
from barkid.learning.validation_report import held_out_report
from barkid.model.bark import BarkReader
from barkid.model.card import BackboneInfo, Card
from barkid.model.file import ModelFile, write_model
from barkid.model.graphs import Backbone
from barkid.model.memory import Memory
from barkid.progress import Progress
from barkid.reporting.advice import VAL_ROWS
from barkid.reporting.answers import training_curves
from barkid.reporting.document import Table, percent
from barkid.training.convergence import has_converged, not_converged
from barkid.training.learn import Learned
from barkid.training.networks import Classifier, build_network, provenance
from barkid.training.recipe import Network
from barkid.training.to_onnx import export_backbone, weights_of
from barkid.version import __version__


@dataclass(frozen=True)
class TrainResult:
    path: Path
    card: Card
    accuracy: dict[str, dict[str, float]]
    """Top-1 by label, for each head (`network`, `texture`) and split (`val`, `test`)."""
    epochs: int
    best_epoch: int
    unreadable: list[Unreadable]


def finish(learned: Learned, progress: Progress) -> TrainResult:
    """Both heads are scored on the stored graph, so the card describes the file itself."""
    progress.status("Writing the model.")
    run, network, entries, labels = learned.run, learned.network, learned.entries, learned.labels
    recipe, history = learned.trainer.recipe, learned.trainer.history
    side, is_converged = recipe.network.size, has_converged(learned.training_accuracy())
    graph = store_as_half(export_backbone(network, side, network.maps_and_logits))
    head = choose_head(BarkReader(graph, None), entries, labels, progress)
    better, accuracy, calibration, val, test = (
        head.name,
        head.accuracy,
        head.calibration,
        head.val,
        head.test,
    )

    licence, source = provenance(network, recipe)
    info = BackboneInfo(
        name=recipe.network.architecture,
        side=side,
        licence=licence,
        source=source,
        architecture=msgspec.to_builtins(recipe.network),
    )
    used = [entry for entry in entries if entry.sample.split != "test"]
    card = Card(
        barkid_version=__version__,
        name=recipe.card.name or recipe.network.architecture,
        made_by="train",
        head=better,
        backbone=info,
        labels=labels,
        thresholds=calibration.thresholds,
        estimate=training_set.estimate(used, labels, val, calibration, VAL_ROWS),
        test=judge(test, calibration, labels)[0] if test else None,
        credit=recipe.card.credit,
        limits=recipe.card.limits,
        recipe={key: it for key, it in msgspec.to_builtins(recipe).items() if key != "card"},
    )
    card = with_credit(card, [entry.sample for entry in used])
    write_model(
        run.model,
        card,
        graph,
        head.graph,
        Memory(training_set.remember(used)),
        needs_colour=training_set.needs_colour(used),
    )
    best_epoch = learned.trainer.best_epoch
    scores = {
        "head": better,
        "accuracy": accuracy,
        "epochs": len(history),
        "best_epoch": best_epoch,
    }
    write_bytes(run.scores, msgspec.json.format(msgspec.json.encode(scores)))

    report = held_out_report(
        card, test or val, calibration, "those set aside as `test`" if test else VAL_ROWS
    )
    by_head = [
        [name, *(percent(it.get(split)) for split in ("val", "test"))]
        for name, it in accuracy.items()
    ]
    heads = Table("heads", "Top-1 by label", ["Head", "val %", "test %"], by_head)
    report.parts[:0] = [heads, training_curves(history)]
    if not is_converged:
        report.warning = not_converged(recipe.network.architecture)
        progress.notice(report.warning)
    report.write(run.path)
    return TrainResult(run.model, card, accuracy, len(history), best_epoch, learned.unreadable)


def rebuild_network(model: ModelFile) -> Classifier:
    """The PyTorch network, from the file alone."""
    if not model.card.backbone.architecture:
        raise ModelError(f"The backbone of {model.path} was not made by `barkid train`.")
    weights = weights_of(model.backbone)
    config = msgspec.convert(model.card.backbone.architecture, Network)
    classes = Backbone(model.backbone).outputs["logits"][1]
    network = build_network(classes, config, download=False)
    # What takes no part in an answer, such as batch norm's step counters, is not in the graph.
    state = {name: weights[name] for name in network.state_dict() if name in weights}
    network.load_state_dict(state, strict=False)
    return network.eval()
