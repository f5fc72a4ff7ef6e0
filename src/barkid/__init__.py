"""Name trees from photos of their bark. See docs/python.md."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from barkid.errors import BarkidError, DataError, ModelError, OutputError, PhotoError
from barkid.version import __version__

# Both libraries read these once, when they are first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from barkid.datasets.check import check_data
    from barkid.datasets.split import split_data
    from barkid.demonstration import demo
    from barkid.deployment.bench import bench
    from barkid.deployment.export import export
    from barkid.evaluation.evaluate import evaluate
    from barkid.experiments.experiment import experiment
    from barkid.experiments.options import ExperimentOptions
    from barkid.explaining.explain import explain
    from barkid.inventory.options import TableOptions
    from barkid.learning.fit import fit
    from barkid.model.file import info
    from barkid.model.results import Candidate, Identification, Status
    from barkid.model.runtime import Model, load
    from barkid.survey.darwin_core import Publication
    from barkid.survey.identify import identify, identify_trees, write_survey
    from barkid.survey.survey import SurveyOptions
    from barkid.survey.tree_results import TreeResult
    from barkid.training.train import train
    from barkid.web.server.serve import serve

# Loaded on first use, since start-up time is most of the time that one photo takes.
_HOMES = {
    "datasets.check": ["check_data"],
    "inventory.options": ["TableOptions"],
    "datasets.split": ["split_data"],
    "demonstration": ["demo"],
    "deployment.bench": ["bench"],
    "deployment.export": ["export"],
    "web.server.serve": ["serve"],
    "evaluation.evaluate": ["evaluate"],
    "experiments.experiment": ["experiment"],
    "experiments.options": ["ExperimentOptions"],
    "explaining.explain": ["explain"],
    "learning.fit": ["fit"],
    "model.file": ["info"],
    "model.results": ["Candidate", "Identification", "Status"],
    "model.runtime": ["Model", "load"],
    "survey.darwin_core": ["Publication"],
    "survey.identify": ["identify", "identify_trees", "write_survey"],
    "survey.survey": ["SurveyOptions"],
    "survey.tree_results": ["TreeResult"],
    "training.train": ["train"],
}

__all__ = [
    "BarkidError",
    "Candidate",
    "DataError",
    "ExperimentOptions",
    "Identification",
    "Model",
    "ModelError",
    "OutputError",
    "PhotoError",
    "Publication",
    "Status",
    "SurveyOptions",
    "TableOptions",
    "TreeResult",
    "__version__",
    "bench",
    "check_data",
    "demo",
    "evaluate",
    "experiment",
    "explain",
    "export",
    "fit",
    "identify",
    "identify_trees",
    "info",
    "load",
    "serve",
    "split_data",
    "train",
    "write_survey",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"barkid.{module}"), name)
        raise AttributeError(f"module 'barkid' has no attribute {name!r}")
