"""The BarkNet-Lite paper's studies (arXiv 2609.07600). Its own figures are marked as published."""

from typing import Any

from scipy.stats import binomtest

from barkid.experiments.runs import Outcome, Run
from barkid.experiments.study import Setting, Study, millions, outcomes_table, spread_table
from barkid.reporting import metrics
from barkid.reporting.charts import chart
from barkid.reporting.document import Cell, Gallery, Table, percent
from barkid.training.recipe import BARKNET

SEEDS = range(42, 47)
FIRST_PAPERS_BACKBONES = {
    "mobilenetv4_conv_small.e2400_r224_in1k": 96.88,
    "mobilenetv4_hybrid_medium.e500_r224_in1k": 98.93,
    "tf_efficientnetv2_b0.in1k": None,
    "tf_efficientnetv2_s.in1k": None,
    "efficientformerv2_s0.snap_dist_in1k": 98.09,
    "efficientformerv2_s1.snap_dist_in1k": None,
    "mobilevit_s.cvnets_in1k": 95.58,
    "mobilevitv2_100.cvnets_in1k": None,
    "ghostnetv2_100.in1k": 93.72,
}
SECOND_PAPERS_BACKBONES = (
    *("resnet101.tv_in1k", "resnet50.tv_in1k", "vgg19.tv_in1k", "densenet121.tv_in1k"),
    *("legacy_xception.tf_in1k", "inception_v3.tf_in1k", "inception_resnet_v2.tf_in1k"),
    "mobilenetv3_large_100.ra_in1k",
)
# Each variant's change to the recipe, and the points that it gained on BarkBD. The stages' are the
# paper's, against 96.64%. The rest are from its authors' repository, against 95.95%.
ABLATIONS = {
    "full": (None, None),
    "no-stage-1": ("network.stages=[2,3,4]", -0.08),
    "no-stage-2": ("network.stages=[1,3,4]", -1.39),
    "no-stage-3": ("network.stages=[1,2,4]", -1.62),
    "no-stage-4": ("network.stages=[1,2,3]", -2.97),
    "no-attention": ("network.attention=false", -0.04),
    "no-colour": ("network.colour=false", 0.23),
    "no-extra-branches": ("network.extra_branches=false", 0.33),
    "mean-pooling-only": ("network.max_pooling=false", 0.84),
    "no-mixing": ("augmentation.mix_probability=0", 0.89),
}


def seeds(setting: Setting) -> Study:
    samples = setting.with_split()
    return Study(
        "Seeds (E1)",
        [
            Run(f"seed-{seed}", samples, setting.recipe(BARKNET, samples, f"seed={seed}"))
            for seed in SEEDS
        ],
        lambda outcomes: [
            spread_table("seeds", list(outcomes.values()), "96.64 ± 0.66 on BarkBD"),
            outcomes_table(outcomes),
        ],
    )


def backbones(setting: Setting) -> Study:
    samples, is_first = setting.with_split(), setting.options.paper == 1
    recipe = BARKNET if is_first else "resnet101"
    names = [BARKNET, *FIRST_PAPERS_BACKBONES] if is_first else SECOND_PAPERS_BACKBONES
    runs = [
        Run(
            name.partition(".")[0],
            samples,
            setting.recipe(recipe, samples, f'network.architecture="{name}"'),
            measure_latency=True,
        )
        for name in names
    ]
    published = {name.partition(".")[0]: it for name, it in FIRST_PAPERS_BACKBONES.items()}
    published |= {BARKNET: 96.64, "resnet101": 94.3}

    def report(outcomes: dict[str, Outcome]) -> list[Table | Gallery]:
        costs: dict[str, Any] = {
            "Parameters, M": lambda it: millions(it.cost.parameters),
            "MACs, M": lambda it: millions(it.cost.macs),
            "Latency, ms": lambda it: it.cost.latency_ms,
        }
        done = [outcome for outcome in outcomes.values() if not outcome.problem]
        plots = [
            chart(f"The frontier of accuracy and {axis}", axis, "Accuracy %", _pareto(done, cost))
            for axis, cost in costs.items()
            if done
        ]
        extra = costs | {
            "fp32 size, MB": lambda it: it.cost.megabytes,
            f"Published on {'BarkBD' if is_first else 'BarkVN-50'} %": lambda it: published.get(
                it.name
            ),
        }
        return [outcomes_table(outcomes, extra), Gallery("Accuracy against cost", plots)]

    fitted = [Run(f"fit-{backbone}", samples, backbone) for backbone in ("best", "fast")]
    return Study("Backbones (E2)", runs + fitted, report)


def transfer(setting: Setting) -> Study:
    runs = []
    for number, data in enumerate(setting.data, 1):
        samples = setting.with_split(data)
        runs.append(
            Run(f"{number}-{data.resolve().stem}", samples, setting.recipe(BARKNET, samples))
        )
    rows: list[list[Cell]] = [["BarkVN-50", 95.86], ["BarkNet 1.0", 92.85], ["TRUNK12", 69.76]]
    published = Table("published", "Published, not measured here", ["Data set", "Accuracy %"], rows)
    return Study("Transfer (E4)", runs, lambda outcomes: [outcomes_table(outcomes), published])


def ablation(setting: Setting) -> Study:
    samples = setting.with_split()
    runs = [
        Run(
            name,
            samples,
            setting.recipe(BARKNET, samples, "epochs=100", "patience=0", *filter(None, [change])),
        )
        for name, (change, _) in ABLATIONS.items()
    ]

    def report(outcomes: dict[str, Outcome]) -> list[Table | Gallery]:
        full = outcomes["full"]
        variants = [
            it for it in outcomes.values() if it is not full and not (it.problem or full.problem)
        ]
        extra: dict[str, Any] = {
            "Parameters": lambda it: it.cost.parameters,
            "MACs, M": lambda it: millions(it.cost.macs),
            "McNemar p, against full": lambda it: (
                mcnemar(full.right, it.right) if it in variants else None
            ),
            "Points gained": lambda it: (
                percent(float(it.right.mean() - full.right.mean())) if it in variants else None
            ),
            "Points gained on BarkBD, as published": lambda it: ABLATIONS[it.name][1],
        }
        return [outcomes_table(outcomes, extra), *([_f1_lost(full, variants)] if variants else [])]

    return Study("Ablation (E5)", runs, report)


def mcnemar(first_right: Any, second_right: Any) -> float:
    """The exact, two-sided test on the photos that only one of two models gets right."""
    only_first, differing = (first_right & ~second_right).sum(), (first_right != second_right).sum()
    return float(binomtest(int(only_first), int(differing)).pvalue) if differing else 1.0


def _f1_lost(full: Outcome, variants: list[Outcome]) -> Table:
    whole, *parts = (metrics.per_class(it.truths, it.predictions) for it in (full, *variants))
    rows: list[list[Cell]] = [
        [name, *(percent(whole[name].f1 - part[name].f1) for part in parts)]
        for name in sorted(set(full.truths))
    ]
    return Table(
        "f1-lost", "F1 points lost, by species", ["Species", *(it.name for it in variants)], rows
    )


def _pareto(outcomes: list[Outcome], cost: Any) -> Any:
    points = sorted((cost(it), percent(it.accuracy) or 0, it.name) for it in outcomes)
    frontier = [
        it for it in points if all(other[1] <= it[1] for other in points if other[0] <= it[0])
    ]

    def draw(axes: Any) -> None:
        axes.step(
            [it[0] for it in frontier], [it[1] for it in frontier], ":", where="post", color="grey"
        )
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        for across, up, name in points:
            axes.plot(across, up, "o")
            axes.annotate(name, (across, up), (4, 4), textcoords="offset points", fontsize=7)

    return draw
