import csv
import json
from datetime import datetime

import pytest
from openpyxl import load_workbook

from satquery import SatQueryError
from satquery.tables.writer import write_table

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1+1", "\t=1+1", "-1+1"]


def test_no_csv_cell_is_a_formula_and_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "a.csv", ["=h"], ({"=h": cell} for cell in [*FORMULAS, "-3.5", -2, "é"]))
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [cell for (cell,) in csv.reader(file)] == ["'=h", *(f"'{f}" for f in FORMULAS), "-3.5", "-2", "é"]


def test_workbook_cells_are_text_as_given(tmp_path):
    write_table(tmp_path / "a.xlsx", ["=h"], ({"=h": cell} for cell in [*FORMULAS, "bell\x07"]))
    cells = load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=h", *FORMULAS, "bell\ufffd"]
    assert {cell.data_type for cell in cells} == {"s"}


def test_json_lines_keep_structure(tmp_path):
    write_table(tmp_path / "a.jsonl", ["a", "b", "c"], [{"a": ["=x"], "b": datetime(2024, 5, 1)}])
    assert json.loads((tmp_path / "a.jsonl").read_text()) == {"a": ["=x"], "b": "2024-05-01T00:00:00", "c": None}


def test_a_cell_too_long_for_a_workbook_is_refused_and_the_old_file_stays(tmp_path):
    path = tmp_path / "a.xlsx"
    path.write_text("old")
    with pytest.raises(SatQueryError, match="Row 3 of the output"):
        write_table(path, ["a"], [{"a": "x"}, {"a": "x" * 40_000}], overwrite=True)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
