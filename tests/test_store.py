import errno
from pathlib import Path

import pytest

from ghost_encoder.store import Store, content_key, publish

KEY, OTHER = content_key("a"), content_key("b")
CONTENTS = {"flac": b"audio", "json": b"{}"}


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def test_keys_tell_apart_what_plain_joining_would_confuse():
    assert len({content_key("ab", "c"), content_key("a", "bc"), content_key(["ab", "c"])}) == 3
    assert content_key({"a": 1, "b": 2}) == content_key({"b": 2, "a": 1})


def test_an_entry_is_found_with_its_contents(store):
    store.put(KEY, CONTENTS)
    found = store.find([KEY, OTHER], CONTENTS)
    assert {suffix: path.read_bytes() for suffix, path in found.pop(KEY).items()} == CONTENTS
    assert found == {}


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"audi0")])
def test_a_damaged_or_partial_entry_is_removed_whole(store, harm):
    harm(store.put(KEY, CONTENTS)["flac"])
    assert store.find([KEY], CONTENTS) == {}
    assert list(store.folder.iterdir()) == []


def test_a_full_disk_leaves_no_file(store, monkeypatch):
    def fill(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(OSError, match="No space"):
        store.put(KEY, CONTENTS)
    assert list(store.folder.iterdir()) == []


def test_published_files_share_their_disk_space_and_refill_another_store(store, tmp_path):
    entry = store.put(KEY, CONTENTS)
    publish([entry], tmp_path / "out")
    assert (tmp_path / "out" / entry["flac"].name).samefile(entry["flac"])
    (tmp_path / "out" / "index.json").touch()
    other = Store(tmp_path / "other")
    other.adopt({path.name: path for path in (tmp_path / "out").iterdir()})
    assert other.find([KEY], CONTENTS).keys() == {KEY}
    assert len(list(other.folder.iterdir())) == 2


def test_pruning_keeps_what_is_named(store):
    kept = store.put(KEY, CONTENTS)
    store.put(OTHER, CONTENTS)
    assert store.prune(path.name for path in kept.values()) == (2, 7)
    assert store.find([KEY, OTHER], CONTENTS).keys() == {KEY}
