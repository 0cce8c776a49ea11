import pytest

from satquery import Router, SatQueryError
from satquery.config import load_config


def test_a_file_changes_only_its_own_keys(tmp_path):
    (tmp_path / "mine.yaml").write_text("dispatch:\n  max_steps: 2\n")
    dispatch = load_config(tmp_path / "mine.yaml").dispatch
    assert (dispatch.max_steps, len(dispatch.capabilities)) == (2, 6)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"dispatch": {"steps": 2}}, "dispatch.steps is not a known key"),
        ({"encoder": {"max_length": 257}}, "encoder.max_length"),
        ({"encoder": {"revision": ""}}, "encoder.revision"),
        ({"threshold": 70}, "threshold"),
        ({"version": 2}, "version"),
        ("absent.yaml", "absent.yaml"),
    ],
)
def test_bad_settings_are_named(settings, named):
    with pytest.raises(SatQueryError, match=named) as caught:
        Router(settings)
    assert caught.value.code == "invalid_option"
