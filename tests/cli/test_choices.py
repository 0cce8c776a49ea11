import json
import pickle
import shlex

import pytest

from satquery import Choice, SatQueryError, Source
from satquery.cli import options
from satquery.cli.choices import choice_lines
from satquery.present.markup import render
from satquery.ui.offers import error_offers
from tests.scenes import optical_tiff


def test_the_printed_options_settle_the_refusal(run, tmp_path):
    dates = (("2024-05-05", None), ("2024-05-25", "water"))
    pair = [optical_tiff(tmp_path / f"{date}.tif", patch=patch, date=date) for date, patch in dates]
    words = ["ask", "How much water was there on 19 May 2024?", *pair]
    label, _, added = run(*words)[1].splitlines()[-1].strip().partition(": ")
    report = json.loads(run(*words, *shlex.split(added), "--json")[1])
    assert (label, report["results"][0]["value"]) == ("Use 2024-05-25", pytest.approx(10.24, rel=0.02))


def test_a_correction_leaves_the_other_image_as_it_was():
    sources = [Source("a.tif", scale=0.5), Source("b.tif")]
    _, line = choice_lines([Choice(label="Raised", image=1, corrections={"scale": 1e-4, "offset": -0.1})], sources)
    words = shlex.split(line.partition(": ")[2])
    assert words[::2] == ["--scale", "--scale", "--offset", "--offset"]
    again = options.sources([each.paths[0] for each in sources], scale=words[1:4:2], offset=words[5::2])
    assert again == [sources[0], Source("b.tif", scale=1e-4, offset=-0.1)]


def test_a_name_stays_text_in_a_command_and_a_page():
    name = "<b>O'Neill</b> $HOME"
    sent = SatQueryError("invalid_option", "Which?", [Choice(label=name, arguments={"zone_field": name})])
    choices = pickle.loads(pickle.dumps(sent)).choices
    assert shlex.split(list(choice_lines(choices, []))[1].partition(": ")[2]) == ["--zone-field", name]
    page = render("choices", offers=error_offers(choices))
    assert "&lt;b&gt;" in page and "<b>" not in page and "O'N" not in page
