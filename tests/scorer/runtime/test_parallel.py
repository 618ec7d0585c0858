import logging
import threading

import pytest

from scorer.commands import program
from scorer.runtime import parallel


def test_work_runs_side_by_side_and_comes_back_in_order(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    together = threading.Barrier(2, timeout=10)

    def work(item):
        together.wait()
        return -item

    assert list(parallel.in_parallel(work, range(10), "Task")) == [-item for item in range(10)]


def test_work_stays_only_a_few_items_ahead():
    started = []
    outcomes = parallel.in_parallel(started.append, range(10_000), "Task")
    next(outcomes)
    outcomes.close()
    assert len(started) <= 2 * parallel.cores() + 1


@pytest.mark.parametrize(("seconds", "shown"), [(0, ""), (5, "Task: 1 of 3")])
def test_progress_is_shown_only_on_long_runs(monkeypatch, capsys, caplog, seconds, shown):
    handler = program._Messages()
    handler.due -= seconds
    monkeypatch.setattr(parallel.progress_log, "handlers", [handler])
    with caplog.at_level(logging.DEBUG):
        list(parallel.in_parallel(abs, range(3), "Task"))
    assert capsys.readouterr().err.rpartition("] ")[2].strip() == shown
