"""The model in the browser: starting it, failing to, and changing it."""

import json
import shutil

import msgspec
import pytest
from phone import first_format_tree, rows_of
from PIL import Image
from playwright.sync_api import expect

import barkid
from barkid.model.file import write_model

IOS_16_4 = "Mozilla/5.0 (iPhone; CPU iPhone OS 16_4_1 like Mac OS X) AppleWebKit/605.1.15"


@pytest.mark.parametrize("name", ["ort.wasm", "ort.js"])
def test_a_runtime_that_failed_to_load_is_tried_again(identifying, photo, tmp_path, name):
    file = tmp_path / "site" / name
    away = file.rename(tmp_path / name)
    phone = identifying()
    phone.expects_failed_requests = True
    with phone:
        phone.start_tree(1, photo)
        phone.sees("The model could not start")
        phone.shoot("no-model")
        phone.tap("All trees")
        phone.sees_no("Ready for offline use")
        away.rename(file)
        phone.page.evaluate("dispatchEvent(new Event('online'))")
        phone.sees("Ready for offline use")
        phone.sees("1. Ficus racemosa (not confirmed)")


def test_a_tree_that_is_left_at_once_still_gets_its_answer(identifying, sure_photos):
    with identifying() as phone:
        phone.start_tree(1)
        phone.page.set_input_files("#gallery", sure_photos["plated"][:2])
        phone.tap("All trees")
        phone.sees("1. Ficus racemosa (not confirmed)")


def test_answers_say_which_of_two_models_of_one_name_gave_them(identifying, model, photo, tmp_path):
    file, other = model.file, tmp_path / "other.barkid"
    card = msgspec.structs.replace(model.card, credit="Another crew's photos")
    write_model(other, card, file.backbone, file.head, file.memory, finder=file.finder)
    setup = tmp_path / "site/setup.json"
    ids = [json.loads(setup.read_bytes())["model"]["id"]]
    with identifying() as phone:
        phone.sees("Ready for offline use")
        phone.start_tree(1, photo)
        phone.tap("All trees")
        phone.sees("1. Ficus racemosa")
        barkid.export(tmp_path / "site", to="web", model=other, replace=True)
        ids.append(json.loads(setup.read_bytes())["model"]["id"])
        phone.reload()
        with phone.page.expect_event("load"):
            phone.tap("Update the app")
        phone.start_tree(2, photo)
        phone.settle()
        rows = rows_of(phone.export())
        assert len({it["app_model"] for it in rows}) == 1 and len(set(ids)) == 2
        assert [it["app_model_id"] for it in rows] == ids
        phone.tap("All trees")
        phone.sees("1. Ficus racemosa (an earlier model's guess)")
        phone.shoot("earlier-model")
        phone.tap("Ask this model")
        phone.sees_no("earlier model")
        assert [it["answer"]["modelId"] for it in phone.stored()] == [ids[1]] * 2
        assert len(phone.page.evaluate("caches.keys()")) == 1


@pytest.mark.parametrize("name", ["model.onnx", "head.onnx", "finder.onnx"])
def test_another_graph_never_answers_under_this_models_name(identifying, photo, tmp_path, name):
    with (tmp_path / "site" / name).open("ab") as graph:
        graph.write(b"\x32\x01x")  # A description, so that it is another file but still runs.
    phone = identifying(service_workers="block")
    phone.expects_failed_requests = True
    with phone:
        phone.start_tree(1, photo)
        phone.sees("The model could not start")
        assert phone.stored()[0]["answer"] is None


@pytest.mark.parametrize(
    ("description", "status"), [({}, "uncertain"), ({"needs_colour": False}, "identified")]
)
def test_a_grey_photo_is_not_identified_by_a_model_of_colour(
    identifying, photo, tmp_path, description, status
):
    Image.open(photo).convert("L").save(grey := tmp_path / "grey.png")
    setup = json.loads((file := tmp_path / "site/setup.json").read_bytes())
    model = setup["model"]
    model.pop("needs_colour", None)
    # With no other ground for doubt, the colour alone decides.
    model |= description | {"thresholds": {"gates": {}, "photo": 0, "tree": 0}}
    file.write_text(json.dumps(setup))
    # An earlier app's look, which has no embedding and must be made again.
    kept = {"status": "identified", "probabilities": [1, 0, 0, 0], "model": model["id"]}
    phone = identifying(service_workers="block")
    phone.expects_failed_requests = True
    with phone:
        look = kept | {"warnings": ["colour is missing"]}
        phone.store([first_format_tree(1, [1])], grey.read_bytes(), look)
        phone.tap("1. ")
        expect(phone.page.locator(f".answer.{status}")).to_be_visible()
        phone.start_tree(2, grey)
        phone.sees("No colour")
        expect(phone.page.locator(f".answer.{status}")).to_be_visible()


def test_safari_16_4_records_but_does_not_guess(identifying, photo):
    with identifying(user_agent=IOS_16_4) as phone:
        phone.sees("Update to 16.5")
        phone.start_tree(1, photo)
        phone.tap("Cluster fig")
        (tree,) = phone.stored()
    assert (tree["confirmed"], tree["answer"]) == ("Ficus racemosa", None)


def test_an_incomplete_upload_is_not_called_ready(collecting, tmp_path):
    icon = tmp_path / "site/icon-512.png"
    whole = shutil.move(icon, tmp_path)
    icon.write_text("cut short")
    phone = collecting()
    phone.expects_failed_requests = True
    with phone:
        phone.sees("The download is incomplete")
        shutil.copy(whole, icon)
        phone.tap("Settings")
        phone.tap("Done")
        phone.sees("Ready for offline use")
