import pytest

from tests.corpus.services import KEYS, Services


@pytest.fixture
def services(monkeypatch):
    for name, value in (KEYS | {"no_proxy": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    with Services() as server:
        yield server
        server.shutdown()
