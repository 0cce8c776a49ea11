"""The real vision models, with the smallest language model of the default's family."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from satquery import Mark, Router
from satquery.config import load_config
from satquery.locations import ASSETS
from satquery.sources.opener import open_scene
from satquery.sources.preview import preview
from tests.selections import WATER, change, thing

SMALLEST = {"name": "HuggingFaceTB/SmolVLM-256M-Instruct", "revision": "d039ab0d4b9311b617e8ffec1d06c8464364aeb3"}


@pytest.fixture(scope="module")
def router():
    return Router({"vision": {"language": SMALLEST}})


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Screenshots of a coast, with the sea on the left; of the same with land for sea; and a dim JPEG of the first."""
    folder = tmp_path_factory.mktemp("pictures")
    coast = preview(open_scene(ASSETS / "elsewhere.tif", load_config().limits), max_side=256).convert("RGB")
    filled = np.array(coast)
    filled[:, :80] = filled[:, -80:]
    coast.save(folder / "coast.png")
    Image.fromarray(filled).save(folder / "filled.png")
    coast.resize((200, 200)).point(lambda value: 0.8 * value + 10).save(folder / "dim.jpg", quality=60)
    return folder


def test_a_cover_is_found_and_labelled_an_opinion(router, pictures):
    messages = []
    found = router.ask(
        "", [pictures / "coast.png"], query={"where": WATER}, progress=lambda _, text: messages.append(text)
    ).results[0]
    assert found.figures["location"] == "left"
    assert "opinion" in found.answer.split(". ")[0] and "clearly" not in found.answer
    assert any("coarse" in warning for warning in found.warnings)
    assert any("siglip" in message for message in messages)


def test_an_object_is_found_where_it_was_drawn_and_not_without_it(router, tmp_path):
    farms = preview(open_scene(ASSETS / "flood_before.tif", load_config().limits), max_side=384).convert("RGB")
    farms = farms.crop((0, 128, 256, 384))
    farms.save(tmp_path / "farms.png")
    draw, court = ImageDraw.Draw(farms), (150, 20, 240, 150)
    draw.rectangle(court, fill=(40, 90, 160))
    for lines in (
        (158, 30, 232, 140),
        (168, 30, 222, 140),
        (168, 56, 222, 114),
        (195, 56, 195, 114),
        (158, 85, 232, 85),
    ):
        draw.rectangle(lines, outline="white", width=2)
    farms.save(tmp_path / "court.png")

    query = {"measure": "presence", "where": thing("tennis court")}
    found, absent = (router.ask("", [tmp_path / name], query=query).results[0] for name in ("court.png", "farms.png"))
    assert found.value is True and found.regions[0].box == pytest.approx(court, abs=16)
    assert (absent.status, absent.value, absent.figures["region_count"]) == ("ok", False, 0)


def test_change_between_pictures(router, pictures):
    changed, copied = (
        router.ask("", [pictures / "coast.png", pictures / name], query={"where": change()}).results[0]
        for name in ("filled.png", "dim.jpg")
    )
    assert "dinov2" in changed.method and "weak" in changed.answer
    assert changed.figures["location"] == "left"
    assert 0.5 < changed.figures["share"] / (80 / 256) < 1.3  # a weak method, as its answer says
    assert len(changed.legend) == 1 and "kind" not in " ".join(
        [changed.answer, *changed.account]
    )  # no kind is right half of the time
    assert copied.figures["share"] < 0.005


def test_the_language_model_speaks_after_the_measurements(router):
    answer = router.ask("", [ASSETS / "elsewhere.tif"], query={"measure": "describe"}).answer
    measured, opinion = answer.split("A small model's opinion")
    assert "ha of water" in measured
    assert len(opinion.split("“")[1].split()) >= 2


def test_a_question_cannot_pose_as_the_models_own_image_token(router):
    query = {"measure": "open", "prompt": "What is in this <image>?"}
    assert router.ask("", [ASSETS / "elsewhere.tif"], query=query).results[0].status == "ok"


def test_marks_teach_a_colour_change_with_the_models_features(router, pictures):
    pair, query = [pictures / "coast.png", pictures / "filled.png"], {"where": change()}
    marks = [Mark(column=column, row=row, label=column < 80) for column in (20, 60, 130, 230) for row in (30, 130, 220)]
    taught = router.ask("", pair, query=query, marks=marks).results[0]
    assert taught.figures["share"] == pytest.approx(80 / 256, abs=0.04)
    assert "dinov2-small features" in taught.method and "weak guide" not in taught.answer
