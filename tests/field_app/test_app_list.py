"""Finding one tree among many."""

from phone import HERE, LAPTOP, first_format_tree
from playwright.sync_api import expect


def many_trees():
    def tree(number):
        return first_format_tree(
            number,
            confirmed=["", "Mangifera indica", "Ficus racemosa", "Cocos"][number % 4],
            plot=f"P{(number - 1) // 20 + 1}",
            tag=f"t{1000 + number}",
            notes="gần suối" if number == 57 else "",
            position=None if number % 50 == 0 else HERE,
        )

    return [tree(number) for number in range(1, 201)]


def numbers(phone):
    return [int(it.split(".")[0]) for it in phone.page.locator(".tree-list a").all_inner_texts()]


def test_a_search_and_a_filter_find_a_tree(identifying):
    with identifying() as phone:
        phone.store(many_trees())
        phone.shoot("list")
        for search, expected in (
            ("t1123", [123]),
            ("GAN SUOI", [57]),
            ("mango p10", [197, 193, 189, 185, 181]),
        ):
            phone.type("Search the trees", search)
            assert numbers(phone) == expected
        phone.type("Search the trees", "17")
        assert numbers(phone)[0] == 17
        phone.tap("Show all")
        for choice, expected in (("No position", 4), ("No name", 50), ("Plot P3", 20)):
            phone.page.get_by_label("Show only").select_option(choice)
            phone.sees(f"{expected} of 200 trees")
        phone.shoot("filtered")
        phone.reload()
        assert numbers(phone) == list(range(60, 40, -1))
        phone.start_tree(201)
        phone.type("Tag", "new")
        phone.tap("All trees")
        phone.sees_without_scrolling("201. No name yet")


def test_the_list_keeps_its_place(collecting):
    with collecting() as phone:
        phone.store(many_trees())
        entry = phone.page.locator("a", has_text="tag t1060")
        for go_back in (lambda: phone.tap("All trees"), phone.page.go_back):
            phone.tap(entry)
            phone.sees("Tree 60")
            go_back()
            expect(entry).to_be_in_viewport()
        phone.reload()
        expect(entry).to_be_in_viewport()


def test_the_list_uses_a_laptops_width(collecting):
    with collecting(**LAPTOP) as phone:
        phone.store(many_trees())
        phone.shoot("list")
        phone.sees_without_scrolling("192. No name yet")
