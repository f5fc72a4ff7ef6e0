"""Getting files on and off phones. The share sheet is a stand-in that acts as each phone's does."""

import zipfile

import pytest
from phone import first_format_tree, rows_of
from playwright.sync_api import expect

ANDROID = "Mozilla/5.0 (Linux; Android 14; K) AppleWebKit/537.36 Chrome/130.0.0.0 Mobile"
INSTALLED_ON_IOS = "navigator.standalone = true;"
SHARE_SHEET = """window.shared = [];
  navigator.canShare = () => true;
  navigator.share = async ({ files: [file] }) => {
    if (window.refusal) throw new DOMException("", window.refusal);
    if (!navigator.userActivation.isActive) throw new DOMException("", "NotAllowedError");
    shared.push([...new Uint8Array(await file.arrayBuffer())]);
  };"""


def start_export(phone):
    phone.store([first_format_tree(1, tag="a")])
    phone.tap("Export")
    phone.tap("Save part 1")


def test_an_installed_app_on_ios_shares_first(collecting, tmp_path):
    with collecting(INSTALLED_ON_IOS + SHARE_SHEET) as phone:
        downloads = []
        phone.page.on("download", lambda it: downloads.append(it))
        start_export(phone)
        phone.page.evaluate("window.refusal = 'AbortError'")
        phone.tap("save it to Files")
        phone.shoot("share-first")
        phone.sees_no("I have the file")
        phone.page.evaluate("window.refusal = ''")
        phone.tap("save it to Files")
        phone.tap("I have the file")
        phone.sees("Part 1 of 1 is exported")
        (content,) = phone.page.evaluate("shared")
    (export := tmp_path / "shared.zip").write_bytes(bytes(content))
    assert rows_of(export)[0]["tag"] == "a" and downloads == []


@pytest.mark.parametrize(
    ("script", "device"), [(INSTALLED_ON_IOS, {}), ("", {"user_agent": ANDROID})]
)
def test_a_share_that_fails_is_reported_and_the_zip_is_downloaded(collecting, script, device):
    with collecting(f"{script}{SHARE_SHEET} refusal = 'NotAllowedError'", **device) as phone:
        with phone.page.expect_download() as download:
            start_export(phone)
            phone.tap("Share it")
        phone.sees("would not share the zip")
        phone.shoot("share-failed")
        assert zipfile.is_zipfile(download.value.path())
        assert phone.stored()[0]["exportedRevision"] == 0


def test_android_is_not_offered_a_share_that_is_too_large(collecting, tmp_path):
    (large := tmp_path / "large.heic").write_bytes(bytes(50_000_001))
    with collecting(SHARE_SHEET, user_agent=ANDROID) as phone:
        phone.start_tree(1, large)
        phone.page.goto(phone.url + "#export")
        phone.tap("Save part 1")
        phone.sees("I have the file")
        phone.sees_no("Share it")


def test_android_gets_the_picker_that_leaves_positions_in(collecting, photo, tmp_path):
    (other := tmp_path / "permit.pdf").write_bytes(b"%PDF")
    with collecting(user_agent=ANDROID) as phone:
        phone.start_tree(1)
        assert phone.page.locator("#gallery").get_attribute("accept") is None
        phone.page.set_input_files("#gallery", [other, photo])
        phone.sees("permit.pdf is not a photo")
        expect(phone.page.locator("figure")).to_have_count(1)


def test_a_double_tap_does_not_say_that_the_file_is_kept(collecting):
    with collecting() as phone:
        phone.store([first_format_tree(1, tag="a")])
        phone.tap("Export")
        phone.double_tap("Save part 1")
        phone.sees("I have the file")
        assert phone.stored()[0]["exportedRevision"] == 0


def test_ios_is_asked_to_install_first(collecting):
    with collecting("navigator.standalone = false") as phone:
        phone.sees("Add to Home Screen")
        phone.shoot("install")
        phone.tap("anyway")
        phone.sees("Safari may erase these records")
