"""Results as the rows of a data frame."""

import pickle

import msgspec
import pytest

import barkid
from barkid import Candidate, Identification, PhotoError, Status, Suggestion, TreeResult

TREE = {"tree": "t1", "photos": ["a.jpg"], "model_status": Status.UNCERTAIN}
ANSWER = {"status": Status.UNCERTAIN, "candidates": [Candidate("oak", "oak", 0.6)]}
RESULTS = [
    Identification(path="a.jpg", **ANSWER),
    TreeResult(**TREE, **ANSWER, columns={"dbh": "31"}),
    Suggestion(**TREE, **ANSWER, columns={"dbh": "31"}, group=2, ask=1),
]


@pytest.mark.parametrize("result", RESULTS)
def test_a_data_frame_has_a_column_for_each_field(result):
    pandas = pytest.importorskip("pandas")
    frame, own = pandas.DataFrame([result, result]), getattr(result, "columns", {})
    assert frame.columns[0] in ("path", "tree") and len(frame) == 2
    assert frame.iloc[1].to_dict() == msgspec.structs.asdict(result) | own


@pytest.mark.parametrize("result", RESULTS)
def test_a_result_is_a_mapping_and_still_a_struct(result):
    assert result and len(result) == len(dict(result.items()))
    assert result["status"] == result.status == "uncertain"
    assert "status" in result and "get" not in result and result.get("height") is None
    assert pickle.loads(pickle.dumps(result)) == result
    assert msgspec.json.decode(msgspec.json.encode(result), type=type(result)) == result


def test_a_data_frame_is_not_taken_for_photos(model):
    pandas = pytest.importorskip("pandas")
    with pytest.raises(PhotoError, match="column of paths"):
        model.identify(pandas.DataFrame(RESULTS[:1]))
    with pytest.raises(PhotoError, match="column of paths"):
        barkid.identify_trees(pandas.DataFrame(RESULTS[:1]), barkid.SurveyOptions(), model=model)
