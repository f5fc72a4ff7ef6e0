"""The tutorial's commands, read from its page, with the edits that it asks for between them."""

import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest
from support import read_csv
from typer.testing import CliRunner

from barkid.cli.app import app
from barkid.studio import demo
from barkid.studio.session import Session
from barkid.text import write_csv

PAGE = (Path(__file__).parents[1] / "docs/tutorial.md").read_text(encoding="utf-8")
COMMANDS = re.findall(r"^python scripts/run\.py (.+)$", PAGE, re.M)
QUOTED_OUTPUT = re.findall(r"^```text\n(.+?)\n```", PAGE, re.M | re.S)


def barkid(command):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def drawn_as(row):
    return row["notes"].removeprefix("Drawn as ")


def confirm(table, is_chosen):
    rows = read_csv(table)
    for row in filter(is_chosen, rows):
        row["confirmed_species"] = drawn_as(row)
    with table.open("wb") as file:
        write_csv(file, list(rows[0]), [list(row.values()) for row in rows])


def test_the_commands_lead_from_the_camera_roll_to_the_workbook(tmp_path, monkeypatch):
    session = Session()
    session.open_demo(tmp_path)
    session.close()
    for name in ("camera roll", "field sheet.csv"):
        shutil.move(tmp_path / demo.NAME / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    ask, suggest, fit, identify = COMMANDS

    assert "36 unfamiliar" in barkid(ask)
    confirm(Path("round1.csv"), lambda row: int(row["ask"]) <= 10)
    assert "Every tree has a name. To check" in barkid(suggest)
    named = [row for row in read_csv(Path("round2.csv")) if row["status"] == "identified"]
    assert len(named) >= 30 and all(row["species"] == drawn_as(row) for row in named)
    confirm(Path("round2.csv"), lambda row: row["plot"] != "4")
    printed = barkid(fit) + barkid(identify)

    assert QUOTED_OUTPUT and all(it in printed for it in QUOTED_OUTPUT), printed
    book = openpyxl.load_workbook("inventory.xlsx")
    trees, species = (
        [dict(zip(header, row, strict=True)) for row in rows]
        for header, *rows in (book["Trees"].values, book["Species"].values)
    )
    assert len(trees) == 36 and all(row["species"] == drawn_as(row) for row in trees)
    total = next(row for row in species if row["species"] == "Total")
    stated = re.search(r"has (\d+) stems and ([\d.]+) m² of basal area per hectare", PAGE)
    assert [total["stems_per_ha"], total["basal_area_m2_per_ha"]] == pytest.approx(
        list(map(float, stated.groups())), abs=0.005
    )
