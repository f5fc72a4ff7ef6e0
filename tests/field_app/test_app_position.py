"""A tree's position: when it is taken, when it is missed, and when it may change."""

from phone import HERE, first_format_tree, rows_of
from playwright.sync_api import expect

CAMP = HERE | {"latitude": 25.816, "accuracy": 3}
COUNTS_SEARCHES = """window.searches = 0;
  const watch = navigator.geolocation.watchPosition.bind(navigator.geolocation);
  navigator.geolocation.watchPosition = (...given) => (window.searches++, watch(...given));"""


def test_a_missed_position_is_seen_everywhere(collecting, photo):
    with collecting() as phone:
        phone.context.set_geolocation(None)
        phone.start_tree(1, photo, by="camera")
        phone.sees_without_scrolling("Wait for GPS")
        phone.start_tree(2)
        phone.sees_without_scrolling("Tree 1 has no position")
        phone.shoot("missed")
        phone.context.set_geolocation(CAMP)
        phone.tap("Back to tree 1")
        phone.sees_without_scrolling("No position")
        phone.tap("All trees")
        expect(phone.control("1. No name yet")).to_contain_text("no position")
        (row,) = rows_of(phone.export())
        phone.sees("1 tree with no position")
        phone.tap("tree 1")
        expect(phone.page.get_by_label("Show only")).to_have_value("No position")
    assert row["latitude"] == ""


def test_a_photo_at_camp_moves_no_tree(collecting, photo):
    rough = HERE | {"accuracy": 20}
    trees = [first_format_tree(1, tag="a", position=rough), first_format_tree(2, tag="b")]
    with collecting(COUNTS_SEARCHES, geolocation=CAMP) as phone:
        phone.store(trees)
        for number in (1, 2):
            phone.tap(f"{number}. No name yet")
            phone.sees(f"Tree {number}")
            phone.add(photo, by="camera")
            phone.tap("All trees")
        assert [it["position"] for it in phone.stored()] == [rough, None]
        assert phone.page.evaluate("searches") == 0


def test_a_screen_left_open_until_camp_takes_no_position(collecting, photo):
    with collecting(COUNTS_SEARCHES, geolocation=CAMP) as phone:
        phone.page.clock.set_fixed_time(photo.stat().st_mtime - 3600)
        phone.start_tree(1)
        phone.type("Tag", "a")
        phone.page.clock.set_fixed_time(photo.stat().st_mtime)
        phone.add(photo, by="camera")
        (tree,) = phone.stored()
        assert tree["date"] and tree["position"] is None
        assert phone.page.evaluate("searches") == 0


def test_moving_a_tree_or_clearing_its_position_is_asked_first(collecting):
    with collecting(geolocation=CAMP) as phone:
        phone.store([first_format_tree(1, position=HERE)])
        phone.tap("1. No name yet")
        phone.tap("I am at this tree")
        phone.sees("You are 8.0 km from this tree")
        phone.shoot("move")
        phone.tap("Leave it there")
        phone.agrees = False
        phone.tap("Clear the position")
        assert phone.stored()[0]["position"] == HERE
        phone.tap("I am at this tree")
        phone.tap("Move it here")
        assert phone.stored()[0]["position"] == CAMP


def test_a_rough_position_improves_but_does_not_follow_a_walker(collecting):
    with collecting() as phone:
        phone.context.set_geolocation(HERE | {"accuracy": 2000})
        phone.start_tree(1)
        phone.tap("I am at this tree")
        phone.sees("This position is rough")
        phone.context.set_geolocation(HERE | {"accuracy": 12})
        phone.sees("± 12 m")
        phone.context.set_geolocation(HERE | {"latitude": 25.7444, "accuracy": 4})
        phone.sees_no("Finding the position")
        phone.sees("25.74390, 89.27520 ± 12 m")


def test_a_refusal_of_location_is_explained(collecting, photo):
    with collecting(permissions=[]) as phone:
        phone.context.grant_permissions([])
        phone.start_tree(1, photo, by="camera")
        phone.sees("Location is not allowed")
        phone.sees_without_scrolling("No position")
