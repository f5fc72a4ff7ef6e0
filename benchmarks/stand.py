"""CPU time from a field sheet to the output: python benchmarks/stand.py [xlsx] [kml] [html]

It covers all but looking at the photos, which scale.py measures: each tree's one photo is an empty
file, and gets one of a few ready predictions. There are 20 trees to a plot, and a third
of them have a person's name, out of 300 species. Each size runs in its own process.
"""

import csv
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import barkid
from barkid.photos.drawn import draw_bark
from barkid.progress import SILENT
from barkid.survey.output import Output
from barkid.survey.report import MAX_TREES
from barkid.survey.sources import PredictionSource
from barkid.survey.survey import Survey

TREES, TIMES = 100_000, 10
TREES_IN_A_PLOT, SPECIES = 20, 300


class ReadyPredictions(PredictionSource):
    def __init__(self, model):
        patterns = ("furrowed", "plated", "papery", "ringed")
        self.ready = [model.predict(draw_bark(pattern, 0, 0)) for pattern in patterns]

    def predict_all(self, photos, side):
        return (self.ready[number % len(self.ready)] for number in range(len(photos)))


def write_survey_files(folder, trees):
    draw = random.Random(0)
    (folder / "photos").mkdir()
    with (folder / "sheet.csv").open("w", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["plot", "tree", "photo", "dbh_cm", "confirmed_species", "lat", "lon"])
        for number in range(trees):
            (folder / "photos" / f"IMG_{number}.jpg").touch()
            plot, tag = divmod(number, TREES_IN_A_PLOT)
            stems = [f"{draw.uniform(5, 90):.1f}" for _ in range(1 if number % 10 else 2)]
            species = "" if number % 3 else f"Genus species{draw.randrange(SPECIES)}"
            position = [f"{degrees + draw.random() / 10:.6f}" for degrees in (25, 89)]
            sheet.writerow([plot, tag, f"IMG_{number}.jpg", "; ".join(stems), species, *position])


def measure(format, trees):
    with tempfile.TemporaryDirectory() as name:
        write_survey_files(folder := Path(name), trees)
        model, roots = barkid.load(), [folder / "photos"]
        source, output = ReadyPredictions(model), Output(folder / f"inventory.{format}")
        options = barkid.SurveyOptions(trees=folder / "sheet.csv", plot_area=500)
        started = time.process_time()
        show_path = output.way_to_show_paths(roots, options)
        survey = Survey(
            roots, model, options, SILENT, needs_trees=True, show_path=show_path, source=source
        )
        assert output.write(survey).statuses.total() == trees
        seconds = time.process_time() - started
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    for format in sys.argv[1:] or ["xlsx"]:
        most = MAX_TREES if format == "html" else TREES
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            (few, _), (many, megabytes) = pool.map(measure, [format] * 2, [most // TIMES, most])
        print(
            f"{format}: {most // TIMES:,} trees {few:.1f} s; {most:,} trees {many:.1f} s "
            f"({many / few:.1f}x), {megabytes:.0f} MB",
            flush=True,
        )
