"""Fixtures that the table's tests share. Each imports what it needs, since not every set-up has a browser."""

import pytest


@pytest.fixture(scope="module")
def browser():
    from browsing import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture
def store(tmp_path, monkeypatch):
    """In the folder that commands use."""
    from hm_envs.playtest.store import GameStore

    monkeypatch.setenv("HM_ENVS_DATA", str(tmp_path))
    with GameStore() as store:
        yield store


@pytest.fixture
def sit(store, cli_here, monkeypatch):
    """What a command shows to someone who types these lines."""
    from support import output
    from table_support import flowed, type_in

    def call(arguments, *lines):
        type_in(monkeypatch, *lines)
        return flowed(output(cli_here(*arguments.split())))

    return call
