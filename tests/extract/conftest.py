import pytest

from erpl._cli import main


@pytest.fixture
def command(system, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("ERPL_URL", system.url)
    monkeypatch.setenv("ERPL_TRANSPORT", "native")

    def command(name, tables, *flags):
        status = main([name, *tables.split(), str(tmp_path), *flags])
        return status, *capsys.readouterr()

    return command
