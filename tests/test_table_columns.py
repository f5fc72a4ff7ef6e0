"""Which columns give a tree's position, date and species, and what their cells mean."""

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from support import Notes, drawn, read_trees, touch, write_text

import barkid
from barkid import DataError, SurveyOptions, TableOptions
from barkid.datasets.dataset import load_dataset
from barkid.inventory.position import FAR_FROM_PHOTOS, Position, locate
from barkid.inventory.readers.names import read_names
from barkid.inventory.readers.species_list import read_species_list
from barkid.photos.drawn import save_photo
from barkid.photos.reader import read_header

HERE = (46.123456, 9.123456)


def tree_of(folder, columns, cells, notes=None, **options):
    if not (folder / "1.jpg").exists():
        touch(folder, "1.jpg")
    table = write_text(folder / "t.csv", f"tree;path;{columns}\n1;1.jpg;{cells}\n")
    return read_trees(folder, table, notes=notes, **options)["1"]


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("name_lat;gps_lat;gps_lon", "Musa;46.123456;9.123456"),
        ("name_lat;name_long;lat;long", "Musa;Musa acuminata;46.123456;9.123456"),
        ("How long did it take?;Latitude;Longitude", "12;46.123456;9.123456"),
        ("plot_lat;plot_lon;tree_lat;tree_lon", "46.2;9.2;46.123456;9.123456"),
        ("plot_lat;plot_lon;latitude;longitude", "46.2;9.2;46.123456;9.123456"),
        ("crown_lat;crown_long;lat;lng", "3.5;4.2;46.123456;9.123456"),
        ("decimalLatitude;decimalLongitude", "46.123456;9.123456"),
        ("Latitude (WGS84);Longitude (WGS84)", "N 46.123456;E 9.123456"),
        ("WKT", "MULTIPOINT ((9.123456 46.123456))"),
        ("geometry", "MultiPointZ (9.123456 46.123456 310)"),
        ("Standort", "46.123456, 9.123456"),
        ("lon lat", "9.123456 46.123456"),
        ("lat;lon;side;aspect;crown", "46.123456;9.123456;S;W;4.125, 3.500"),
        ("Latitude (N/S);Longitude (E/W)", "46.123456;9.123456"),
        ("start-geopoint;where", "46.2 9.2 0 1800;46.123456 9.123456 5 4"),
    ],
)
def test_the_trees_own_position_is_found(tmp_path, columns, cells):
    position = tree_of(tmp_path, columns, cells).position
    assert (position.latitude, position.longitude) == HERE


def test_one_line_says_which_columns_were_taken(tmp_path):
    tree_of(tmp_path, "Species;Lat;Lon;Date", "Musa;46.1;9.1;2026-03-14", notes := Notes())
    assert notes.text == (
        "Columns taken from t.csv - tree: tree; photos: path; species: Species; "
        "position: Lat and Lon; date: Date.\n"
    )


def test_two_positions_are_refused_until_one_is_named(tmp_path):
    table = ("car_lat;car_lon;lat;lon", "46.2001;9.2001;46.123456;9.123456")
    with pytest.raises(
        DataError, match=r"in car_lat and car_lon; in lat and lon.*--position-column"
    ):
        tree_of(tmp_path, *table)
    assert tree_of(tmp_path, *table, position_columns=["lat", "lon"]).position == Position(*HERE)


def test_coordinates_under_unknown_headers_are_pointed_out(tmp_path):
    table = ("Breite;Länge", "46,123456;9,123456")
    assert tree_of(tmp_path, *table, notes := Notes()).position is None
    assert "No position was taken from Breite, Länge" in notes.text
    assert tree_of(tmp_path, *table, position_columns=["Breite", "Länge"]).position == Position(
        *HERE
    )


def test_a_shape_of_several_points_is_no_position(tmp_path):
    assert (
        tree_of(tmp_path, "WKT", "MULTIPOINT ((9.1 46.1),(9.2 46.2))", notes := Notes()).position
        is None
    )
    assert "No position was taken from WKT" in notes.text


def test_metres_within_a_plot_are_not_degrees(tmp_path, model):
    touch(tmp_path, "2.jpg")
    text = "tree,path,x,y\n1,1.jpg,7.0710678,12.2474487\n2,2.jpg,3.1622777,4.4721360\n"
    table = write_text(tmp_path / "t.csv", text)
    with pytest.raises(DataError, match="could be metres within a plot"):
        read_trees(tmp_path, table)
    save_photo(drawn("plated", 0, 0), tmp_path / "1.jpg", (-3.1, -60.025))
    results = barkid.identify_trees(tmp_path, SurveyOptions(trees=table), model=model)
    assert [(it.latitude, it.longitude) for it in results] == [(-3.1, -60.025), (None, None)]


def test_a_position_far_from_the_photos_is_never_taken_silently(tmp_path, model):
    save_photo(drawn("plated", 20, 0), tmp_path / "1.jpg", (46.0, 9.0))
    table = write_text(tmp_path / "t.csv", "tree,path,lat,lon\n1,1.jpg,46.01,9.0\n")
    options, notes = SurveyOptions(trees=table), Notes()
    (tree,) = barkid.identify_trees(tmp_path, options, model=model, progress=notes)
    assert (tree.latitude, tree.warnings) == (46.01, [f"{FAR_FROM_PHOTOS} (1110 m)"])
    assert "--ignore-table-positions" in notes.text


@pytest.mark.parametrize("written", [(3.1, 60.025), (-60.025, -3.1), (3.1, -60.025)])
def test_a_lost_sign_or_swapped_coordinates_give_way_to_the_photos(written):
    position, (warning,) = locate(Position(*written), [Position(-3.1, -60.025)])
    assert position == Position(-3.1, -60.025) and "wrong sign or swapped" in warning


def test_a_date_column_and_its_order_can_be_named(tmp_path):
    table = ("date;survey date;besucht", "2026-01-01;2026-02-02;03/04/2026")
    with pytest.raises(DataError, match=r"date, survey date\. Choose with --date-column"):
        tree_of(tmp_path, *table)
    assert tree_of(tmp_path, *table, date_column="besucht", date_order="dmy").date == "2026-04-03"
    assert tree_of(tmp_path, *table, date_column="besucht", date_order="mdy").date == "2026-03-04"


@pytest.mark.parametrize(
    ("edited", "clock", "taken_at"),
    [
        ("2026:03:15 06:15:00", (23, 15, 2), "2026-03-15T06:15:00"),
        ("2026:06:01 12:00:00", (23, 15, 2), "2026-03-14T23:15:02+00:00"),
        ("2026:06:01 12:00:00", None, "2026-03-14"),
    ],
)
def test_a_photo_with_no_capture_time_takes_that_of_its_fix(tmp_path, edited, clock, taken_at):
    exif = Image.Exif()
    exif[Base.DateTime] = edited
    fix = {1: "N", 2: (10, 7, 24), 3: "E", 4: (106, 7, 24), GPS.GPSDateStamp: "2026:03:14"}
    exif[IFD.GPSInfo] = fix | ({GPS.GPSTimeStamp: clock} if clock else {})
    Image.new("RGB", (64, 64)).save(tmp_path / "a.jpg", exif=exif)
    assert read_header(tmp_path / "a.jpg").taken_at == taken_at


def test_label_and_species_must_agree_or_one_be_named(tmp_path):
    text = "path,species,label\n1.jpg,Acacia,A-001\n2.jpg,Acacia,A-002\n3.jpg,Ficus,A-003\n"
    table = write_text(tmp_path / "t.csv", text)
    with pytest.raises(DataError, match=r"label, species\. Choose with --label-column"):
        load_dataset(table, None, Notes())
    samples = load_dataset(table, TableOptions(label_column="species"), Notes()).samples
    assert [it.label for it in samples] == ["Acacia", "Acacia", "Ficus"]
    assert tree_of(tmp_path, "class;species", "codominant;Ficus").recorded_species == "Ficus"


@pytest.mark.parametrize("text", ["?", "Oak?", "unknown", "Not sure", "Dead tree", "other", "n/a"])
def test_what_is_not_a_name_confirms_nothing(roll, model, tmp_path, text):
    rows = f"1,1a.jpg,{text}\n2,2a.jpg,Shorea robusta\n"
    table = write_text(tmp_path / "t.csv", "tree,path,confirmed_species\n" + rows)
    tree, _ = barkid.identify_trees(roll, SurveyOptions(trees=table), model=model)
    assert (tree.species, tree.identified_by, tree.confirmed_species) == (
        "Mangifera indica",
        "model",
        None,
    )
    labels = {it.label for it in load_dataset(table, None, Notes()).samples}
    assert labels == {"Shorea robusta", *(["other"] if text == "other" else [])}


def test_an_option_names_the_encoding_and_nothing_guesses_it(tmp_path):
    touch(tmp_path, "1.jpg")
    (table := tmp_path / "t.csv").write_bytes(
        "tree;path;species\n1;1.jpg;Érable\n".encode("cp1252")
    )
    with pytest.raises(DataError, match="--encoding cp1252"):
        read_trees(tmp_path, table)
    with pytest.raises(DataError, match="no encoding latin-99"):
        read_trees(tmp_path, table, encoding="latin-99")
    assert read_trees(tmp_path, table, encoding="cp1252")["1"].recorded_species == "Érable"
    assert read_species_list(table, "cp1252") == ["Érable"]


def test_a_species_coded_sum_is_no_total(tmp_path):
    touch(tmp_path, "1.jpg", "2.jpg")
    text = "species,tree,path,dbh\nOAK,1,1.jpg,30\nSUM,2,2.jpg,12\n"
    assert list(read_trees(tmp_path, write_text(tmp_path / "t.csv", text))) == ["1", "2"]
    table = write_text(tmp_path / "t.csv", text + "Sum,2,,42\n")
    assert len(read_trees(tmp_path, table, notes=(notes := Notes()))) == 2
    assert "line 4 is taken as a row of totals" in notes.text
    assert read_species_list(write_text(tmp_path / "s.csv", "species\nOAK\nSUM\n")) == [
        "OAK",
        "SUM",
    ]


def test_na_in_a_names_table_is_a_blank(tmp_path):
    text = "label,scientific_name,rank,name_en\na,NA,NA,Wattle\nb,Adenium obesum,NA,NA\n"
    names = read_names(write_text(tmp_path / "n.csv", text), ["a", "b"], Notes())
    assert [(it.scientific_name, it.common_names) for it in names.values()] == [
        (None, {"en": "Wattle"}),
        ("Adenium obesum", {}),
    ]


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("where", "S 3.125, W 60.025"),
        ("where", "60.025W 3.125S"),
        ("where", "-3,1250 -60,0250"),
        ("where", "3°07'30\"S 60°01'30\"W"),
        ("lat;lon", "3° 7,5' S;-60°01'30''"),
        ("Lat. (°S);Long. (°W)", "3.125;60.025"),
        ("Latitude (N/S);Longitude (E/W)", "-3.125;-60.025"),
        ("GPSLatitude;GPSLatitudeRef;GPSLongitude;GPSLongitudeRef", "3.125;South;60.025;West"),
        ("lat;N/S;lon;E/W", "3.125;S;60.025;W"),
        ("lonlat", "-60.025 -3.125"),
        ("x y", "-60.025 -3.125"),
        ("X;Y;plot_lat;plot_lon", "-60.025;-3.125;-3.126;-60.026"),
        ("x;y;plot_lat;plot_lon", "7.0710678;12.2474487;-3.125;-60.025"),
        ("intro/start-geopoint;gps", "-3.2 -60.1 0 1800;-3.125 -60.025"),
    ],
)
def test_other_ways_to_write_a_position(tmp_path, columns, cells):
    assert tree_of(tmp_path, columns, cells).position == Position(-3.125, -60.025)


def test_a_warm_up_fix_in_a_group_and_a_link_to_a_map_are_pointed_out(tmp_path):
    for column, cell in (("a/start_gps", "46.2 9.2 0 1800"), ("map", "geo:46.12345,9.12345")):
        assert tree_of(tmp_path, column, cell, notes := Notes()).position is None
        assert f"No position was taken from {column}" in notes.text


def test_an_accuracy_may_have_its_unit_and_a_date_no_separators(tmp_path):
    tree = tree_of(tmp_path, "lat;lon;accuracy;date", "46.1;9.1;±4,5 m;20260314")
    assert (tree.position.accuracy, tree.date) == (4.5, "2026-03-14")


def test_a_date_that_nobody_entered_gives_way_to_the_forms_own(tmp_path):
    assert tree_of(tmp_path, "date;today", ";2026-03-14").date == "2026-03-14"


def test_an_obscured_position_has_the_public_accuracy(tmp_path):
    columns = "latitude;longitude;positional_accuracy;public_positional_accuracy"
    assert tree_of(tmp_path, columns, "46.2;9.2;5;28000").position == Position(46.2, 9.2, 28_000)


def test_a_column_of_points_may_hold_metres_too(tmp_path):
    touch(tmp_path, "1.jpg", "2.jpg")
    table = write_text(tmp_path / "t.csv", "tree,path,position\n1,1.jpg,3.5 12.2\n2,2.jpg,8.1 4.0")
    with pytest.raises(DataError, match="position could be metres within a plot"):
        read_trees(tmp_path, table)
    named = read_trees(tmp_path, table, position_columns=["position"])
    assert named["1"].position == Position(3.5, 12.2)
    save_photo(drawn("plated", 0, 0), tmp_path / "1.jpg", (-3.1, -60.025))
    with pytest.raises(DataError, match="WKT could be metres within a plot"):
        tree_of(tmp_path, "WKT", "POINT (7.0710678 12.2474487)")


@pytest.mark.parametrize(
    "text", ["yes", "OK", "x", "n.a.", "Unknown 2", "sp. 1", "Other (specify)", "maybe oak"]
)
def test_a_tick_or_a_doubt_is_no_species(tmp_path, text):
    assert tree_of(tmp_path, "confirmed_species", text).confirmed_species is None


@pytest.mark.parametrize("name", ["Nothofagus", "Spondias", "Yew", "Otherwood", "Quercus sp. 1"])
def test_a_name_that_starts_like_a_doubt_is_a_species(tmp_path, name):
    assert tree_of(tmp_path, "confirmed_species", name).confirmed_species == name
