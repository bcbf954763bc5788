import io
import signal
import threading
import time

from evidence_ledger.observers.command import run


class _StopsOnOutput(io.BytesIO):
    def write(self, chunk):
        time.sleep(0.2)  # until the main thread waits
        signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
        return super().write(chunk)


def test_a_signal_that_lands_on_another_thread_still_reaches_the_command():
    script = "trap 'echo stopped >&2; exit 0' TERM; echo ready; for _ in $(seq 400); do sleep 0.05; done"
    errors = io.BytesIO()
    assert run(["sh", "-c", script], _StopsOnOutput(), errors).exit_code == 128 + signal.SIGTERM
    assert errors.getvalue() == b"stopped\n"
