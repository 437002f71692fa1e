"""Every block of the README and the docs runs, and so does every example of `--help`."""

import pages
import pytest

from erpl import _cli

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("page", pages.PAGES, ids=lambda page: page.name)
def test_every_block_of_a_page_runs(page, system, tmp_path):
    pages.run(pages.blocks(page), system, tmp_path)


@pytest.mark.parametrize("command", ["", *_cli._COMMANDS])
def test_the_examples_of_help_run(command, system, tmp_path, capsys):
    with pytest.raises(SystemExit):
        _cli.main([*command.split(), "--help"])
    examples = capsys.readouterr().out.partition("\nexamples:\n")[2]
    assert f"erpl {command}" in examples
    pages.run([("--help", "sh", examples)], system, tmp_path)


def test_a_block_that_names_a_host_reads_the_simulator(system, tmp_path):
    code = "import erpl; print(erpl.connect('sap://A:b@sap.invalid?sysnr=00&client=100'))"
    assert "127.0.0.1" in pages.run([("page", "python", code)], system, tmp_path)


@pytest.mark.parametrize(
    ("language", "code"),
    [("python", "1 / 0"), ("sh", "make nothing\ntrue"), ("sh", "pip install 'erpl-arrow[no]'")],
)
def test_a_wrong_block_fails(language, code, system, tmp_path):
    with pytest.raises(AssertionError, match="Running page"):
        pages.run([("page", language, code)], system, tmp_path)
