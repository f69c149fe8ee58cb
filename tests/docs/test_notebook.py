import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def read():
    return nbformat.read(ROOT / "docs" / "example.ipynb", as_version=4)


def test_the_example_is_committed_without_outputs():
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in read().cells)


def test_the_example_runs_and_shows_each_plot_once(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = read()
    # pyplot's inline backend displays figures too, and must not add a second copy.
    after_pyplot = ["%matplotlib inline", "selection.plot('history')"]
    notebook.cells += map(nbformat.v4.new_code_cell, after_pyplot)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()

    shown = {cell.source.splitlines()[-1]: cell.get("outputs") for cell in notebook.cells}
    plots = [outputs for line, outputs in shown.items() if outputs is not None and ".plot(" in line]
    assert [["image/png" in each.data for each in outputs] for outputs in plots] == [[True]] * 5
    [selection], [validation] = shown["selection"], shown["validation"]
    assert "of 13 columns for cultivar" in selection.data["text/html"]
    assert "in 178 rows" in validation.data["text/html"]
    [tree] = shown["print(model[-1].export_text())"]
    assert all(f"class_{number}" in tree.text for number in range(3))
    assert "of 13 columns for" in (tmp_path / "wine.html").read_text(encoding="utf-8")
