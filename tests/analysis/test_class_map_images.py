"""Images that are already class maps, against counts of their codes."""

import numpy as np
import pytest

from satquery import SatQueryError, Source
from satquery.sources.source import from_typed
from tests.scenes import write_tiff
from tests.selections import FELLED, FOREST, WATER, cover

PIXEL_HA = 0.010006
BEFORE = np.full((64, 64), 10, "uint8")
BEFORE[:16], BEFORE[48:], BEFORE[30, 30] = 80, 40, 80
AFTER = BEFORE.copy()
AFTER[20:28, :20], AFTER[40, 5] = 50, 40


def hectares(mask):
    return pytest.approx(mask.sum() * PIXEL_HA, abs=0.004)


@pytest.fixture
def maps(tmp_path):
    return [
        write_tiff(tmp_path / f"WorldCover_{year}.tif", codes, date=f"{year}-01-01")
        for year, codes in ((2020, BEFORE), (2021, AFTER))
    ]


def test_one_map_is_taken_as_it_is(ask, maps):
    water = ask(maps[0], where=WATER)
    assert water.value == hectares(BEFORE == 80) and "class map WorldCover_2020.tif" in water.method
    assert ask(maps[0], where=WATER, measure="count").value == 2
    for measure in ("covers", "describe"):
        rows = {row["cover"]: row["area_px"] for row in ask(maps[0], measure=measure).table if row["area_px"]}
        assert rows == {"water": 1025, "forest": 2047, "cropland": 1024}
    assert ask(maps[0], where=cover("cloud")).status == "cannot"


def test_two_maps_give_changes_and_a_table(ask, maps):
    assert ask(*maps, where=FELLED).value == hectares(BEFORE != AFTER)
    assert ask(*maps, where={"kind": "change"}).value == hectares(BEFORE != AFTER)
    assert -ask(*maps, where=FOREST, measure="net").value == hectares(BEFORE != AFTER)
    rows = {(row["from"], row["to"]): row["area_px"] for row in ask(*maps, measure="transitions").table}
    moved = {pair: pixels for pair, pixels in rows.items() if pair[0] != pair[1]}
    assert moved == {("forest", "built-up"): 160, ("forest", "cropland"): 1}


def test_a_legend_that_is_not_proved_is_asked_for(ask, maps, tmp_path):
    path = write_tiff(tmp_path / "mine.tif", AFTER, date="2022-01-01")
    declined = ask(maps[0], path, where=FELLED)
    assert (declined.status, declined.value) == ("cannot", None) and "mine.tif has the codes 10, 40" in declined.answer
    choice = next(each for each in declined.choices if each.corrections == {"legend": "worldcover"})
    assert choice.image == 1
    assert ask(maps[0], Source(path, **choice.corrections), where=FELLED).value == hectares(BEFORE != AFTER)


def test_a_legend_of_ones_own(ask, maps, tmp_path):
    legend = {10: "water", 40: "forest", 80: "bare ground"}
    file = tmp_path / "legend.csv"
    file.write_text("code,name\n" + "\n".join(f"{code},{name}" for code, name in legend.items()))
    for given in (legend, file, str(file), "10=water, 40=forest, 80=bare ground"):
        assert ask(Source(maps[0], legend=given), where=WATER).value == hectares(BEFORE == 10)
    assert "has no snow" in ask(Source(maps[0], legend=legend), where=cover("snow")).answer
    assert "different covers" in ask(Source(maps[0], legend=legend), maps[1], measure="transitions").answer
    with pytest.raises(SatQueryError, match="lists no codes"):  # what a visitor types is never a path
        from_typed({"legend": str(file)})


def test_a_map_is_not_compared_with_an_image(ask, maps, scene):
    assert "as the reference map" in ask(maps[0], scene("forest", date="2024-01-01"), where=FELLED).answer
