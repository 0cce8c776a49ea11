import sys

import pytest

from satquery.cli import main


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command, and return its exit code, stdout and stderr."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["satquery", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return command
