import sys

import pytest

from satquery.cli import main
from satquery.corpus.styles import load_styles


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command, and return its exit code, stdout and stderr."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["satquery", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return command


@pytest.fixture
def few_queries(monkeypatch):
    """A sweep reads thousands of held-out queries besides its rows."""
    monkeypatch.setattr("satquery.corpus.sweep.load_styles", lambda names: load_styles(names)[::100])
