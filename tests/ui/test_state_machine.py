"""The page stays true, whatever is done to it in whatever order. No browser: see headless.py."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import gradio as gr
import pytest
import rasterio
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from satquery.assessment import sample
from satquery.ui.draft import Draft
from tests.scenes import optical_tiff, origin
from tests.ui.headless import Visitor, build

WATER, FOREST, ACRES = "How much water is there?", "How much forest is there?", "and in acres?"
PIXELS = {"water": 16 * 64, "forest": 48 * 64}
MARKS = [(9, 4, True), (30, 8, True), (50, 12, True), (9, 40, False), (30, 50, False), (50, 60, False)]


@pytest.fixture(scope="module")
def site(config, tmp_path_factory):
    """Two places with the same map, 10.24 ha of water in forest, and a third whose file has the first one's name."""
    folder = tmp_path_factory.mktemp("uploads")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(folder))
        page, tab = build(config)
        here, there, namesake = (
            optical_tiff(folder / name, patch="water", transform=origin(east=600_000 + 9000 * number))
            for number, name in enumerate(("here.tif", "there.tif", "other/here.tif"))
        )
        yield SimpleNamespace(visit=lambda: Visitor(page, tab), here=here, there=there, namesake=namesake)
        tab.answer.analyses.close()


@pytest.fixture
def visitor(site):
    visitor = site.visit()
    visitor.attach(site.here)
    visitor.type(WATER)
    visitor.run()
    return visitor


def result_of(visitor):
    return visitor.shown.report.results[0]


def check(visitor):
    """The judge finds that the water is the top 16 rows."""
    is_water = "water" in repr(result_of(visitor).query.where)
    points = sample(result_of(visitor), 30)
    visitor.check([point.model_copy(update={"label": (point.row < 16) == is_water}) for point in points])


def map_of(visitor):
    result = result_of(visitor)
    with rasterio.open(result.files["mask"]) as mask:
        return visitor.shown.state.sources[0].paths, repr(result.query.where), mask.read().tobytes(), repr(result.marks)


class Visit(RuleBasedStateMachine):
    """Keeps its own record of what was entered, to hold the page against."""

    def __init__(self, site):
        super().__init__()
        self.site, self.visitor = site, site.visit()
        self.entered = {"image": site.here, "question": WATER, "unit": None, "smallest": 8}
        self.made_from, self.checked, self.unticked = {}, set(), set()  # the first by line

    @initialize()
    def begin(self):
        self.visitor.attach(self.site.here)
        self.visitor.type(WATER)
        self.run()

    @rule(question=st.sampled_from([WATER, FOREST, ACRES]), run=st.booleans())
    def ask(self, question, run):
        self.visitor.type(question)
        if question != self.entered["question"]:
            self.entered |= {"question": question, "unit": None}
        self.maybe(run)

    @rule()
    def add_a_space(self):
        was = self.visitor.current
        self.visitor.type(self.visitor.values[self.visitor.tab.question] + " ")
        assert self.visitor.current == was

    @precondition(lambda self: self.entered["question"] != ACRES)
    @rule(run=st.booleans())
    def edit_the_unit(self, run):
        self.visitor.edit(["unit"], "km2")
        self.entered["unit"] = "km2"
        self.maybe(run)

    @rule(place=st.sampled_from(["here", "there"]), draw=st.booleans(), run=st.booleans())
    def change_the_image(self, place, draw, run):
        self.entered["image"] = getattr(self.site, place)
        self.visitor.attach(self.entered["image"])
        if draw:
            self.visitor.draw()
            assert self.visitor.sheet.sources[0].paths == (self.entered["image"],)
        self.maybe(run)

    @rule(reopen=st.booleans())
    def draw_elsewhere_and_return(self, reopen):
        image = self.entered["image"]
        self.change_the_image("there" if image == self.site.here else "here", draw=True, run=False)
        if reopen:
            self.reopen([each.key for each in self.visitor.listed].index(self.visitor.shown.key))
        else:
            self.change_the_image(image.stem, draw=False, run=False)

    @rule(pixels=st.sampled_from([8, 9]))
    def change_a_setting(self, pixels):
        self.entered["smallest"] = pixels
        self.visitor.smallest(pixels)
        self.run()

    @precondition(lambda self: self.visitor.current and result_of(self.visitor).query.where.name == "water")
    @rule()
    def mark_or_undo(self):
        ground = self.visitor.described["marking"]["ground"]
        if result_of(self.visitor).marks:
            self.visitor.hold_marks([mark for mark in self.visitor.marks if mark.ground != ground])
        else:
            self.visitor.mark(*MARKS)
        assert not self.visitor.current
        self.run()

    @precondition(lambda self: self.visitor.current)
    @rule()
    def check_the_map(self):
        check(self.visitor)
        self.checked.add(map_of(self.visitor))
        assert self.visitor.current and result_of(self.visitor).assessment

    def maybe(self, run):
        if run:
            self.run()

    @rule()
    def run(self):
        lines = [each.line for each in self.visitor.listed]
        self.visitor.run()
        assert self.visitor.current
        assert [each.line for each in self.visitor.listed][: len(lines)] == lines
        assert bool(result_of(self.visitor).assessment) == (map_of(self.visitor) in self.checked)
        self.made_from[self.visitor.shown.line] = dict(self.entered)

    @rule(place=st.integers(0, 5))
    def reopen(self, place):
        answered = self.visitor.listed[place % len(self.visitor.listed)]
        marks = set(self.visitor.marks)
        self.visitor.reopen(answered)
        self.entered = dict(self.made_from[answered.line])
        assert self.visitor.current and self.visitor.shown.key == answered.key
        own = self.visitor.described["marking"]
        others = {mark for mark in marks if (mark.ground, mark.about) != (own["ground"], own["about"])}
        assert others <= set(self.visitor.marks)

    @rule()
    def untick(self):
        self.visitor.untick(self.visitor.shown)
        self.unticked.add([each.key for each in self.visitor.listed].index(self.visitor.shown.key))

    @rule()
    def reload(self):
        before = self.visitor.state, self.visitor.current, self.visitor.titles
        self.visitor.reload()
        assert (self.visitor.state, self.visitor.current, self.visitor.titles) == before

    @invariant()
    def what_was_entered_is_held(self):
        visitor, entered = self.visitor, self.entered
        state = visitor.state
        assert (state.question, state.settings["min_region_px"]) == (entered["question"], entered["smallest"])
        assert [source.paths for source in state.sources] == [(entered["image"],)]
        assert [query.unit for query in state.queries] == ([entered["unit"]] if entered["unit"] else [])
        assert {at for at, each in enumerate(visitor.listed) if each.line in visitor.unticked} == self.unticked

    @invariant()
    def a_current_answer_is_of_the_page_and_over_its_own_map(self):
        visitor = self.visitor
        if not visitor.current:
            return
        assert self.made_from[visitor.shown.line] == self.entered
        assert visitor.sheet.answer == visitor.shown.key
        assert [source.paths for source in visitor.sheet.sources] == [(self.entered["image"],)]
        assert f"“{self.entered['question']}”" in visitor.summary
        result, marking = result_of(visitor), visitor.described["marking"]
        own = [mark for mark in visitor.marks if (mark.ground, mark.about) == (marking["ground"], marking["about"])]
        assert len(result.marks) == len(own)
        unit = self.entered["unit"] or ("acres" if self.entered["question"] == ACRES else "ha")
        hectares = result.value * {"ha": 1, "km2": 100, "acres": 0.40468564224}[unit]
        assert hectares == pytest.approx(PIXELS[result.query.where.name] / 100, rel=0.02)

    @invariant()
    def answers_can_be_told_apart(self):
        count = len(self.visitor.listed)
        assert len(set(self.visitor.titles)) == (count if count > 1 else 0)


def test_the_page_stays_true(site):
    run_state_machine_as_test(lambda: Visit(site), settings=settings(max_examples=12, stateful_step_count=14))


def test_spaces_and_a_closing_mark_keep_the_edits(visitor):
    visitor.edit(["unit"], "km2")
    for typed in (f"{WATER} ", WATER[:-1], f" {WATER.replace(' ', '  ')}\n"):
        visitor.type(typed)
        assert [query.unit for query in visitor.state.queries] == ["km2"]
    visitor.type(FOREST)
    assert visitor.state.queries == ()


@pytest.mark.parametrize("way_back", ["reopen", "attach"])
def test_an_answer_never_returns_over_another_places_picture(site, visitor, way_back):
    visitor.attach(site.there)
    visitor.draw()
    assert visitor.sheet.sources[0].paths == (site.there,) and not visitor.current
    visitor.reopen(visitor.shown) if way_back == "reopen" else visitor.attach(site.here)
    assert visitor.current and visitor.sheet.sources[0].paths == (site.here,)


def test_typing_does_not_redraw_the_map(visitor):
    token = visitor.described["token"]
    for question in (FOREST, WATER):
        visitor.type(question)
    assert visitor.current and visitor.described["token"] == token


def test_an_unticked_answer_stays_so_when_a_setting_changes(visitor):
    visitor.untick(first := visitor.shown)
    visitor.smallest(9)
    visitor.run()
    assert visitor.shown.key != first.key
    assert [each.line for each in visitor.listed] == visitor.unticked


def test_answers_to_the_same_words_are_titled_by_what_differs(site, visitor):
    for image in (site.there, site.namesake):
        visitor.attach(image)
        visitor.run()
    assert visitor.titles == [f"{WATER} · here.tif (1)", f"{WATER} · there.tif", f"{WATER} · here.tif (2)"]
    visitor.edit(["unit"], "km2")
    visitor.run()
    assert "hectares" in visitor.titles[0] and "km²" in visitor.titles[-1]


def test_a_check_lasts_while_its_map_is_the_same(site, visitor):
    check(visitor)
    first = result_of(visitor).assessment
    visitor.run()
    assert result_of(visitor).assessment == first

    visitor.mark(*MARKS)
    visitor.run()
    assert result_of(visitor).assessment is None
    visitor.hold_marks([])  # Undo
    visitor.run()
    assert result_of(visitor).assessment == first

    visitor.type(ACRES)
    visitor.run()
    carried = result_of(visitor).assessment
    assert (carried.area_interval, carried.points) == (first.area_interval, 30)
    assert "acres" in carried.summary and "ha" not in carried.summary.split()
    assert "Checked at 30" in Path(visitor.shown.report.files["report"]).read_text("utf-8")

    visitor.attach(site.there)  # the same map, pixel for pixel, of ground that nobody looked at
    visitor.run()
    assert result_of(visitor).assessment is None


def test_a_check_of_sized_patches_passes_to_another_unit(visitor):
    query = {"where": {"is": "patches", "over_ha": 2, "of": {"is": "cover", "name": "water"}}}
    visitor.set({visitor.tab.reading.draft: Draft(question=WATER, base=[query], origin="pick").model_dump_json()})
    visitor.run()
    check(visitor)
    visitor.edit(["unit"], "acres")
    visitor.run()
    assert "acres" in result_of(visitor).assessment.summary


def test_a_check_that_ends_during_a_run_reaches_that_runs_answer(visitor):
    field = visitor.panel.history.field
    when_it_began = visitor.values[field]
    check(visitor)
    visitor.values[field] = when_it_began
    visitor.run()
    assert result_of(visitor).assessment.points == 30


def test_reopening_keeps_the_marks_of_other_answers(site, visitor):
    first = visitor.shown
    visitor.attach(site.there)
    visitor.run()
    visitor.mark(*MARKS)
    visitor.reopen(first)
    assert visitor.current and len(visitor.marks) == len(MARKS)


def test_a_follow_up_amends_the_last_answer_and_never_its_own(visitor):
    visitor.type(ACRES)
    for pixels in (8, 9):
        visitor.smallest(pixels)
        visitor.run()
        assert visitor.shown.report.amends == WATER and "25.3 acres" in visitor.shown.report.answer
    for alone in (True, False):
        visitor.set({visitor.tab.reading.draft: Draft(question=ACRES, alone=alone).model_dump_json()})
        assert (visitor.state.previous is None, visitor.current) == (alone, not alone)


def test_what_has_expired_is_named(site, visitor):
    visitor.attach(image := optical_tiff(site.here.with_name("expiring.tif"), patch="water"))
    visitor.run()
    key = visitor.shown.key
    shutil.rmtree(Path(visitor.shown.report.files["report"]).parent)
    with pytest.raises(gr.Error, match="This answer has expired"):
        visitor.fire(visitor.panel.downloads.field, "submit", key=key, kind="all")

    image.unlink()
    visitor.fire(visitor.panel.runs.field, "submit", number=9)
    for said in (visitor.props[visitor.panel.runs.field]["view"], visitor.tab._dispatch(visitor.values)[0]):
        assert "expiring.tif has expired" in said and str(image.parent) not in said
    assert "the last answer has expired" in visitor.props[visitor.panel.mark]["view"]
    with pytest.warns(UserWarning, match="expiring.tif has expired"):
        visitor.reload()
    assert (visitor.state.question, visitor.state.sources) == (WATER, [])
