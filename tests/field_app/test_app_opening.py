"""Opening a model from a file, in an app that is hosted already."""

import shutil
from dataclasses import replace

from playwright.sync_api import expect

import barkid
from barkid.deployment import phone_file
from barkid.model.card import Thresholds

THREE_GATES = Thresholds(gates=dict.fromkeys("abc", 0), photo=None, tree=None)


def open_file(phone, path):
    phone.page.set_input_files("#model-file", path)


def test_a_model_file_is_checked_and_kept(
    opening, empty_site, fitted, sure_photos, tmp_path, monkeypatch
):
    made = []

    def remember(model, species, write=phone_file.phone_file):
        made.append(model)
        return write(model, species)

    monkeypatch.setattr(phone_file, "phone_file", remember)
    good = barkid.export(tmp_path / "crew.barkid-phone", to="phone", model=fitted).path
    content, model = good.read_bytes(), made[0]

    def described(**changes):
        return phone_file.phone_file(replace(model, description=model.description | changes), [])

    flipped = bytearray(content)
    flipped[len(content) // 2] ^= 1
    bad = {
        "It is a model for a laptop": fitted.read_bytes(),
        "It is damaged or cut short": bytes(flipped),
        "It is not a barkid model": sure_photos["plated"][0].read_bytes(),
        "Have it sent or copied again": content[:20],
        "Those end in .barkid-phone": described(species=None),
        "its parts do not fit together": described(thresholds=THREE_GATES),
    }
    (other := tmp_path / "other.barkid-phone").write_bytes(described(id="b", backbone_id="b"))
    monkeypatch.setattr(phone_file, "FORMAT", 2)
    bad["It is from a newer barkid"] = described()

    shutil.copytree(empty_site, tmp_path / "site")
    with opening() as phone:
        phone.sees("Ready for offline use")
        phone.context.set_offline(True)
        first, second, third = sure_photos["plated"][:3]
        phone.start_tree(1, first)
        phone.teach("Cluster fig")
        phone.export()
        phone.tap("Remove exported trees")
        phone.start_tree(2, sure_photos["ringed"][0])
        phone.teach("Palm")
        phone.page.goto(phone.url + "#settings")
        for number, (cause, wrong) in enumerate(bad.items()):
            (path := tmp_path / f"{number}.bin").write_bytes(wrong)
            open_file(phone, path)
            phone.sees(f"{path.name} was not opened")
            phone.sees(cause)
        phone.shoot("refused-model")
        phone.sees("No fitted model yet")

        # On the same backbone, a removed tree still counts, and under the model's name for it.
        open_file(phone, good)
        phone.sees("Opened from crew.barkid-phone")
        phone.tap("Done")
        phone.start_tree(3, second)
        phone.sees("Identified: Ficus racemosa")
        expect(phone.page.locator(".shortlist .choice").first).to_contain_text("Like your tree 1")
        phone.shoot("identified-and-like")

        # On another, it is set aside, and a tree that is still here is learned again.
        phone.page.goto(phone.url + "#settings")
        open_file(phone, other)
        phone.sees("1 removed tree is set aside")
        expect(phone.page.locator("#learned .row p")).to_have_text(["Palm1 tree"])
        phone.shoot("set-aside")
        phone.tap("Done")
        phone.start_tree(4, third)
        phone.sees("Identified: Ficus racemosa")
        phone.sees_no("Like your tree 1")

        phone.page.goto(phone.url + "#settings")
        phone.tap("Go back to the app's own model")
        phone.sees("No fitted model yet")
        expect(phone.page.locator("#learned b")).to_have_text(["Cluster fig", "Palm"])
