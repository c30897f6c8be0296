import os
import signal
import subprocess
import sys

import psutil
import pytest

from talk2move.errors import Talk2MoveError
from talk2move.workers import hired

ABANDONS = """
import os, time
from talk2move.workers import hired
with hired(2) as workers:
    print(*workers.call(lambda _: os.getpid(), [(0,), (1,)]), flush=True)
    time.sleep(60)
"""


def test_results_come_in_order_from_other_processes():
    with hired(2) as workers:
        powers, processes = zip(
            *workers.call(lambda a, b: (a**b, os.getpid()), [(n, 2) for n in range(20)]), strict=True
        )
        assert powers == tuple(n**2 for n in range(20))
        assert os.getpid() not in processes
        assert workers.call(os.getpid, [()]) == [os.getpid()]


def test_a_users_error_in_a_worker_keeps_its_type_and_message():
    def refuse(name):
        raise Talk2MoveError(f"{name} is wrong.")

    with hired(2) as workers, pytest.raises(Talk2MoveError, match=r"^A is wrong\.$"):
        workers.call(refuse, [("A",), ("B",)])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_workers_outlast_a_stop_signal(stop):
    with hired(2) as workers:
        assert workers.call(signal.raise_signal, [(stop,), (stop,)]) == [None, None]


def test_a_dead_worker_is_explained():
    with pytest.raises(Talk2MoveError, match="Lower `workers`"), hired(2) as workers:
        workers.call(os._exit, [(1,), (1,)])


def test_workers_end_when_their_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", ABANDONS], stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        parent.kill()
    _, alive = psutil.wait_procs(workers, timeout=5)
    assert workers
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
