from satquery.cli import covers


def test_without_the_extra_one_line_says_how_to_get_it(run, tmp_path, monkeypatch):
    monkeypatch.setattr(covers, "find_spec", lambda name: name != "tensorflow")
    code, out, error = run("train-covers", tmp_path, tmp_path)
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert "needs tensorflow" in error and 'pip install ".[covers]"' in error
