import contextvars
import logging
import signal
import sys
from types import SimpleNamespace

import pytest

from sqlfs_cli.main import main


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs the command line in this process."""

    def run_with(*arguments):
        monkeypatch.setattr(sys, "argv", ["sqlfs", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            contextvars.copy_context().run(main)
        out, err = capsys.readouterr()
        return SimpleNamespace(code=exited.value.code, out=out, err=err)

    on_sigterm = signal.getsignal(signal.SIGTERM)
    yield run_with
    signal.signal(signal.SIGTERM, on_sigterm)
    logging.getLogger("sqlfs.sql").handlers.clear()
    logging.getLogger("sqlfs.sql").setLevel(logging.NOTSET)
