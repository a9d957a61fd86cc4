import signal

import psutil
import pytest

from tarry_cli.stack import CannotStart, Child, DirectoryInUse, Supervisor
from tests.stack.processes import (
    child,
    children,
    eventually,
    is_alive,
    kill_and_await_restart,
    python,
    running,
    survivors,
)

SLEEP = ["sleep", "600"]

# Its worker leaves the process group and ignores polite requests, as the worst of them do.
POOL = """
import os, pathlib, signal, sys, time
if os.fork() == 0:
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    pathlib.Path(sys.argv[1], "forked").touch()
time.sleep(600)
"""

RECORDS_ITS_STOP = """
import pathlib, signal, sys, time
directory, name = pathlib.Path(sys.argv[1]), sys.argv[2]
def stop(*_):
    with (directory / "stops").open("a") as stops:
        print(name, file=stops)
    sys.exit()
signal.signal(signal.SIGTERM, stop)
(directory / name).touch()
time.sleep(600)
"""

SUPERVISES_A_POOL = f"""
import pathlib, sys
from tarry_cli.stack import Child, Supervisor
directory = pathlib.Path(sys.argv[1])
command = [sys.executable, "-c", {POOL!r}, directory]
with Supervisor(directory) as supervisor:
    supervisor.start(Child("pool", command, is_ready=(directory / "forked").exists))
    print("ready", flush=True)
    supervisor.wait()
"""


def pool(directory):
    return Child("pool", python(POOL, directory), is_ready=(directory / "forked").exists)


def test_leaving_the_block_ends_children_and_their_descendants(tmp_path):
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(pool(tmp_path))
        started = children(tmp_path)

    assert survivors(started) == []
    assert list(tmp_path.glob("run/*.pid")) == []


def test_children_stop_in_the_reverse_of_their_starting_order(tmp_path):
    with Supervisor(tmp_path) as supervisor:
        for name in ("database", "api"):
            command = python(RECORDS_ITS_STOP, tmp_path, name)
            supervisor.start(Child(name, command, is_ready=(tmp_path / name).exists))

    assert (tmp_path / "stops").read_text().split() == ["api", "database"]


def test_a_child_that_ignores_its_stop_signal_is_killed(tmp_path):
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(Child("deaf", SLEEP, stop_signal=signal.SIGCONT, stop_seconds=0.1))
        deaf = child(tmp_path, "deaf")

    assert not is_alive(deaf)


def test_a_killed_child_is_restarted_without_its_orphans_and_its_sibling_is_spared(tmp_path):
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(pool(tmp_path), Child("pool-2", SLEEP))
        [orphan] = child(tmp_path, "pool").children()
        sibling = child(tmp_path, "pool-2")

        kill_and_await_restart(tmp_path, "pool")

        assert survivors([orphan, sibling]) == [sibling]


def test_a_child_that_dies_while_starting_is_reported_with_the_end_of_its_log(tmp_path):
    broken = Child("broken", python("exit('no such table')"), is_ready=lambda: False)

    with (
        Supervisor(tmp_path) as supervisor,
        pytest.raises(CannotStart, match=r"(?s)broken exited with status 1.*no such table"),
    ):
        supervisor.start(Child("slow", SLEEP, is_ready=lambda: False), broken)


def test_a_child_that_never_becomes_ready_is_reported(tmp_path):
    with Supervisor(tmp_path) as supervisor, pytest.raises(CannotStart, match="was not ready"):
        supervisor.start(Child("stuck", SLEEP, is_ready=lambda: False, start_seconds=0.1))


def test_a_program_that_does_not_exist_is_reported(tmp_path):
    with Supervisor(tmp_path) as supervisor, pytest.raises(CannotStart, match="could not be run"):
        supervisor.start(Child("absent", [tmp_path / "absent"]))


def test_a_failed_command_is_reported_without_the_output_of_earlier_runs(tmp_path):
    with Supervisor(tmp_path) as supervisor:
        supervisor.run(Child("job", ["echo", "all is well"]))
        with pytest.raises(CannotStart, match="disk is full") as failure:
            supervisor.run(Child("job", python("exit('disk is full')")))

    assert "all is well" not in str(failure.value)


def test_a_large_log_is_set_aside(tmp_path, monkeypatch):
    monkeypatch.setattr("tarry_cli.stack.child.LOG_LIMIT_BYTES", 3)
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(Child("chatty", ["sh", "-c", "echo hello; exec sleep 600"]))
        eventually((tmp_path / "logs/chatty.log.1").exists)

    assert (tmp_path / "logs/chatty.log.1").read_text() == "hello\n"
    assert (tmp_path / "logs/chatty.log").read_text() == ""


def test_a_second_supervisor_is_refused_and_disturbs_nothing(tmp_path):
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(Child("first", SLEEP))
        started = children(tmp_path)

        with pytest.raises(DirectoryInUse, match="already running"), Supervisor(tmp_path):
            pass

        assert children(tmp_path) == survivors(started)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=str)
def test_a_stop_signal_leaves_no_process_behind(tmp_path, stop):
    # Said outright, in case the tests themselves run under nohup.
    hears_hangups = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)"
    with running(python(hears_hangups + SUPERVISES_A_POOL, tmp_path)) as supervisor:
        assert supervisor.stdout.readline() == "ready\n"
        started = children(tmp_path)
        supervisor.send_signal(stop)
        supervisor.wait()

    assert survivors(started) == []


def test_killing_the_supervisor_leaves_no_process_behind(tmp_path):
    with running(python(SUPERVISES_A_POOL, tmp_path)) as supervisor:
        assert supervisor.stdout.readline() == "ready\n"
        started = children(tmp_path)
        supervisor.kill()

    eventually(lambda: not survivors(started))


def test_a_stale_pid_file_does_not_get_a_stranger_killed(tmp_path):
    (tmp_path / "run").mkdir()
    with running(SLEEP) as stranger:
        (tmp_path / "run/api.pid").write_text(str(stranger.pid))
        with Supervisor(tmp_path):
            pass

        assert is_alive(psutil.Process(stranger.pid))
