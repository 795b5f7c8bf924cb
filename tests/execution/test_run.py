import errno

import pytest

from ghost_encoder.errors import GhostError, reported
from ghost_encoder.execution.run import run_job
from ghost_encoder.settings import Runtime
from ghost_encoder.store import Store
from tests.execution.jobs import Squares, tasks, values

RUNTIME = Runtime(device="cpu", batch_size=4)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def test_only_missing_songs_are_computed_and_each_once(store):
    run_job(Squares(), tasks(5), store, RUNTIME)
    job = Squares()
    assert values(run_job(job, tasks(11) * 2, store, RUNTIME)) == [n * n for n in range(11)]
    assert job.batches == [[5, 6, 7, 8], [9, 10]]


def test_no_model_is_loaded_when_nothing_is_missing(store):
    run_job(Squares(), tasks(3), store, RUNTIME)
    unloadable = Squares(faults={("load", None): None})
    assert values(run_job(unloadable, tasks(3), store, RUNTIME)) == [0, 1, 4]
    with pytest.raises(GhostError, match="bad load"):
        run_job(unloadable, tasks(4), store, RUNTIME)


def test_out_of_memory_the_batch_shrinks_and_stays_small(store, capsys):
    job = Squares(fits=3)
    assert len(run_job(job, tasks(20), store, RUNTIME, batch_size=8).complete()) == 20
    assert {len(batch) for batch in job.batches} == {2}
    assert capsys.readouterr().err.count("Out of GPU memory") == 2


def test_too_little_memory_for_one_song_stops_the_run(store):
    with pytest.raises(GhostError, match="too little memory for one song"):
        run_job(Squares(fits=0), tasks(3), store, RUNTIME)


def test_failing_songs_are_listed_and_the_others_kept(store):
    faults = {("read", 1): None, ("compute", 5): ValueError("odd"), ("encode", 6): None}
    outcome = run_job(Squares(faults=faults), tasks(8), store, RUNTIME)
    assert values(outcome) == [0, 4, 9, 16, 49]
    with pytest.raises(GhostError, match="3 of 8 songs failed") as error:
        outcome.complete()
    listed = ["  song 1: bad read", "  song 5: ValueError: odd", "  song 6: bad encode"]
    assert str(error.value).splitlines()[1:] == listed


def test_an_interrupt_loses_at_most_the_batch_in_hand(store):
    with pytest.raises(KeyboardInterrupt):
        run_job(Squares(faults={("compute", 9): KeyboardInterrupt}), tasks(12), store, RUNTIME)
    job = Squares()
    run_job(job, tasks(12), store, RUNTIME)
    assert job.batches == [[8, 9, 10, 11]]


def test_a_full_disk_stops_the_run_with_one_line_and_it_resumes(store, monkeypatch):
    put, space = store.put, iter(range(5))

    def put_while_there_is_space(key, contents):
        if next(space, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return put(key, contents)

    with monkeypatch.context() as patched:
        patched.setattr(store, "put", put_while_there_is_space)
        with pytest.raises(SystemExit, match="The disk is full"), reported():
            run_job(Squares(), tasks(40), store, RUNTIME)
    job = Squares()
    assert len(run_job(job, tasks(40), store, RUNTIME).complete()) == 40
    assert sum(map(len, job.batches)) == 35


def test_a_fault_of_every_song_stops_the_run_early(store, capsys):
    job = Squares(faults={("encode", number): None for number in range(200)})
    with pytest.raises(GhostError, match="first 16 songs all failed"):
        run_job(job, tasks(200), store, RUNTIME)
    assert len(job.batches) <= 5
    assert "Failed: song 0: bad encode" in capsys.readouterr().err
