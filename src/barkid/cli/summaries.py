"""Cards, estimates and scores, in words for a terminal."""

from collections import Counter
from typing import TYPE_CHECKING

from barkid.cli.terminal import show, show_report_table, show_table, tell
from barkid.reporting.advice import (
    A_VISIT,
    UPPER_BOUND,
    VAL_ROWS,
    how_it_was_tested,
    what_gathered_photos_show,
    what_it_is_good_for,
    what_to_photograph_next,
)
from barkid.text import count, some

if TYPE_CHECKING:
    from barkid.datasets.check import DataCheck
    from barkid.evaluation.evaluate import Evaluation
    from barkid.gathering.results import GatherResult
    from barkid.learning.fit import FitResult
    from barkid.learning.validation import ConditionScore
    from barkid.model.card import Card
    from barkid.scores import Confusion, Scores
    from barkid.training.finish import TrainResult

CASES_LISTED = 10
DOUBTFUL_LISTED = 50


def show_card(card: Card, language: str) -> None:
    backbone = card.backbone
    show(
        f"{card.name}: made by `barkid {card.made_by}` {card.barkid_version}, "
        f"format {card.format_version}"
    )
    show(f"Backbone: {backbone.name} at {backbone.side} pixels, {backbone.source}")
    show(f"Licence of the weights: {backbone.licence}. Head: {card.head}.")
    for heading, text in (("Credit", card.credit), ("Limits", card.limits)):
        if text:
            show(f"{heading}: {text}")
    show()
    show_estimate(card)
    if card.test:
        _show_scores(card.test, "Test accuracy", "photo")
    show()
    show_table(
        ["Species", "Common name", "Label", "Photos"],
        (
            [it.species, it.common_names.get(language, ""), it.label, it.photos]
            for it in card.labels
        ),
    )


def show_estimate(card: Card) -> None:
    estimate = card.estimate
    show(what_it_is_good_for(card))
    if scores := estimate.scores:
        show(how_it_was_tested(estimate.method))
        _show_scores(scores, "Expected accuracy", "photo")
        show(f"  About {1 - scores.identified:.1%} of single photos will need review.")
        if estimate.by_tree:
            _show_scores(estimate.by_tree, "Expected accuracy by tree", "visit")
            show(f"  {A_VISIT}")
        for sentence in what_gathered_photos_show(card):
            show(sentence)
        if estimate.upper_bound:
            show(UPPER_BOUND)
    else:
        show("Expected accuracy: unknown.")
    if estimate.not_validated:
        lack = "photos marked `val`" if estimate.method == VAL_ROWS else "a second tree"
        names = some(estimate.not_validated, 20)
        show(f"Learned but not tested, for want of {lack} to test on: {names}.")
    if steps := what_to_photograph_next(card):
        show("What to photograph next:")
    for step in steps:
        show(f"  {step}")


def show_fit(result: FitResult) -> None:
    card = result.card
    photos = sum(label.photos for label in card.labels)
    show(f"Wrote {result.path}: {count(len(card.labels), 'label')}, {count(photos, 'photo')}.")
    show_estimate(card)
    if doubtful := result.doubtful_labels:
        show(
            f"Check the labels of {count(len(doubtful), 'photo')}, which look wrong. "
            "A few wrong labels can stop a model from naming anything."
        )
    for photo in doubtful[:DOUBTFUL_LISTED]:
        show(f"  {photo.path}: labelled {photo.label}, looks like {photo.looks_like}")
    if doubtful[DOUBTFUL_LISTED:]:
        show(f"  and {len(doubtful) - DOUBTFUL_LISTED:,} more: --report DIR lists them all.")
    _show_conditions(result.conditions)


def show_gathering(result: GatherResult) -> None:
    if result.species:
        show_table(
            ["Species", "Photos", "Trees", "Photographers"],
            ([it.name, it.photos, it.trees, it.photographers] for it in result.species),
        )
        show()
    left_out = sum((Counter(it.left_out) for it in result.species), Counter[str]())
    for reason, photos in left_out.most_common():
        show(f"Left out {count(photos, 'bark photo')}: {reason}.")
    if few := [it.name for it in result.species if it.has_too_few and it.photos]:
        show(f"Too few photos or photographers to be learned well: {', '.join(few)}.")
    if none := [it.name for it in result.species if not it.photos]:
        show(f"Too few photos (none at all), so a model will not know: {', '.join(none)}.")
    for species in result.species:
        if species.failed:
            tell(f"{species.name} is unfinished ({species.failed}). Run the same command again.")
    for name in result.unresolved:
        tell(f"Could not resolve {name.name}: {name.reason}.")
    if result.photos:
        show(
            f"{result.path} holds {count(result.photos, 'photo')} of these species. "
            "Their authors, licences and links are in its credits.csv."
        )
    if sum(it.photos > 0 for it in result.species) > 1:
        show("To make a model, give that folder to `barkid fit`.")


def show_training(result: TrainResult) -> None:
    show(f"Trained for {count(result.epochs, 'epoch')}; kept epoch {result.best_epoch}.")
    splits = list(result.accuracy["network"])
    show_table(
        ["Top-1 by label", *splits],
        (
            [f"{head} head", *(f"{it[split]:.1%}" for split in splits)]
            for head, it in result.accuracy.items()
        ),
    )
    show(f"Wrote {result.path}, which answers with the {result.card.head} head.")
    show_estimate(result.card)


def show_evaluation(result: Evaluation) -> None:
    show(f"The model {result.model}, on {result.split} photos:")
    for line in result.in_words():
        show(line)
    show()
    if result.robustness:
        from barkid.evaluation.robustness import robustness_table

        show_report_table(robustness_table(result, result.robustness))
    matrix = result.confusion_matrix
    # The matrix, row by row and without its zeros, so that it fits for any number of species.
    mistakes = {
        truth: ", ".join(
            f"{name} {n}"
            for name, n in zip(matrix.species, row, strict=True)
            if n and name != truth
        )
        for truth, row in zip(matrix.species, matrix.counts, strict=True)
    }
    rows = [
        *result.per_class.items(),
        ("(mean of the species)", result.macro),
        ("(mean weighted by photos)", result.weighted),
    ]
    show_table(
        ["Species", "Precision", "Recall", "F1", "Photos", "Confused with"],
        (
            [
                name,
                *(f"{share:.1%}" for share in (it.precision, it.recall, it.f1)),
                it.support,
                mistakes.get(name, ""),
            ]
            for name, it in rows
        ),
    )
    show("Precision: of the photos taken for a species, the share that really are of it.")
    show("Recall: of a species' photos, the share that were taken for it. F1 combines the two.")
    show()
    _show_confusions(result.worst_pairs)


def show_check(check: DataCheck) -> None:
    from barkid.datasets.findings import findings, summary

    show_table(
        ["Label", "Photos", "Trees", "Splits"],
        (
            [
                label,
                it.photos,
                it.trees or "unknown",
                ", ".join(f"{n} {split}" for split, n in it.splits.items()),
            ]
            for label, it in check.labels.items()
        ),
    )
    show(summary(check))
    for finding in (found := findings(check)):
        show()
        show(f"{finding.title} ({len(finding.cases):,}). {finding.advice}")
        for case in finding.cases[:CASES_LISTED]:
            show(f"  {case.text}")
        if len(finding.cases) > CASES_LISTED:
            show(f"  and {len(finding.cases) - CASES_LISTED:,} more: use --json or --output.")
    if not found:
        show("No problems found.")


def _show_scores(scores: Scores, heading: str, noun: str) -> None:
    accuracy, *details = scores.sentences(heading, noun)
    show(accuracy)
    for detail in details:
        show(f"  {detail}")


def _show_conditions(conditions: list[ConditionScore]) -> None:
    if conditions:
        show("To see how it does with a new camera or on a new day, each was left out in turn:")
    for it in conditions:
        if it.accuracy is None:
            outcome = "can't be tested, as its species occur nowhere else"
        else:
            caveat = ", but of trees that it had learned" if it.shares_trees else ""
            outcome = f"right for {it.accuracy:.1%} of {count(it.photos, 'photo')}{caveat}"
        show(f"  {it.kind.capitalize()} {it.name}: {outcome}.")


def _show_confusions(confusions: list[Confusion]) -> None:
    if confusions:
        show("Most confused:")
    for it in confusions:
        show(f"  {it.truth} taken for {it.predicted}: {count(it.count, 'photo')}")
