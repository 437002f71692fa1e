"""The example notebook, run in a kernel and rendered in a browser."""

import ast
import collections
import os
import re
import subprocess
from datetime import date
from pathlib import Path

import nbclient
import nbconvert
import nbformat
import pytest
from outside import program

from erpl.testing import Simulator

pytestmark = pytest.mark.filterwarnings("ignore")
EXAMPLE = Path(__file__).parents[2] / "examples" / "tour.ipynb"
MARKUP = """
hostile = erpl.testing.Simulator()
text = "<img src=x onerror=document.title=6*7>"
hostile.add_table("ZT", {"ID": [1]}, key="ID", types={"ID": {"description": text}}, description=text)
other = hostile.connect()
display(other.describe("ZT"), other.search_tables("ZT"), other.scan_table("ZT"))
"""


@pytest.fixture(scope="module")
def notebook():
    notebook = nbformat.read(EXAMPLE, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(MARKUP))
    notebook.cells.append(
        nbformat.v4.new_code_cell('revenue.groupby("currency")["revenue"].sum().round(2).to_dict()')
    )
    return nbclient.NotebookClient(notebook).execute()


def test_the_saved_notebook_holds_the_last_progress_and_no_warning(notebook):
    (progress,) = next(cell.outputs for cell in notebook.cells if "pa.table(programs)" in cell.source)
    assert progress.data["text/plain"].startswith("REPOSRC: 2,870,000 rows in")
    assert not [output for cell in notebook.cells for output in cell.get("outputs", ()) if "text" in output]


def test_the_revenue_is_that_of_the_stored_rows(notebook):
    with Simulator() as system:
        days = {row["VBELN"]: row["AUDAT"] for row in system.rows("VBAK", ["VBELN", "AUDAT"]).to_pylist()}
        items = system.rows("VBAP", ["VBELN", "NETWR", "WAERK"]).to_pylist()
    totals = collections.Counter()
    for item in items:
        if date(2025, 7, 1) <= days[item["VBELN"]] <= date(2025, 9, 30):
            totals[item["WAERK"]] += item["NETWR"] * (100 if item["WAERK"] == "JPY" else 1)
    shown = ast.literal_eval(notebook.cells[-1].outputs[0].data["text/plain"])
    assert shown == {currency: float(total) for currency, total in totals.items()}


def test_a_browser_shows_the_tables_and_the_timeline_and_runs_no_text_of_sap(notebook, tmp_path):
    # Without the scripts that the page would fetch.
    offline = dict.fromkeys(("mathjax_url", "require_js_url", "jquery_url", "mermaid_js_url"), "")
    page, _ = nbconvert.HTMLExporter(**offline).from_notebook_node(notebook)
    (tmp_path / "tour.html").write_text(page)
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync "
        "--disable-component-update --user-data-dir=profile --window-size=1100,6400 --screenshot=tour.png --dump-dom"
    )
    command = [program("chromium"), *flags.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
    command += ["--no-sandbox"] * (os.geteuid() == 0) + [(tmp_path / "tour.html").as_uri()]
    shown = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert re.search("<title>(.*?)</title>", shown)[1] != "42"
    assert len(re.findall("<td[^>]*>&lt;img src=x", shown)) == 3
    assert re.search("<td[^>]*>Accounting Document Header</td>", shown)
    assert "image/svg+xml" in shown
    assert "data:image/png" in shown
