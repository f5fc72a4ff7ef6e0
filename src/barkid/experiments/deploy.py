"""The first paper's E3: each exported form's accuracy and cost."""

from barkid.datasets.split import write_samples
from barkid.deployment.bench import bench
from barkid.experiments.reference import reference_model
from barkid.experiments.study import Setting
from barkid.reporting.document import Cell, Gallery, Table

PUBLISHED: list[list[Cell]] = [
    ["fp32", "Reference kernels", 1, 25.43],
    ["int8", "Reference kernels", 1, 29.09],
    ["int8", "XNNPACK", 1, 6.70],
    ["fp32", "XNNPACK", 2, 15.34],
    ["int8", "XNNPACK", 2, 5.71],
]


def deploy(setting: Setting) -> list[Table | Gallery]:
    samples, budget = setting.with_split(), setting.budget
    model = reference_model(setting, samples)
    write_samples(data := setting.folder / "data.csv", [(it, it.split) for it in samples], "split")
    result = bench(
        model, data=data, threads=budget.threads, runs=budget.timed_runs, progress=setting.progress
    )
    notes: list[list[Cell]] = [[result.method]]
    notes += [[f"Not run, {it}"] for it in result.not_run]
    header = ["Precision", "Runtime", "Threads", "ms"]
    return [
        result.table(),
        Table("method", "Method, on this machine", ["Note"], notes),
        Table("published", "Published for a phone, not measured here", header, PUBLISHED),
    ]
