"""Interrupts, input, restarts and the end of a kernel, through Jupyter's own client."""

import os
import signal
import subprocess
import sys
import time
import unittest

from jupyter_client.manager import start_new_kernel

PATIENCE = 300  # seconds; only a failing test waits so long

# A cell that starts a child, prints its own process and the child's, and never ends.
FAMILY = """
child := exec.Command("sleep", "600")
err := child.Start()
fmt.Println(os.Getpid(), child.Process.Pid)
for {}
"""


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class Life(unittest.TestCase):
    def start(self):
        self.manager, self.client = start_new_kernel(kernel_name="gpusim", startup_timeout=PATIENCE)
        self.addCleanup(self.manager.shutdown_kernel, now=True)
        self.addCleanup(self.client.stop_channels)

    def printed(self, request):
        """Returns the first text or error that a request gives."""
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") == request and message["msg_type"] in ("stream", "error"):
                return message["content"].get("text") or "\n".join(message["content"]["traceback"])

    def status(self, request):
        while True:
            reply = self.client.get_shell_msg(timeout=PATIENCE)
            if reply["parent_header"]["msg_id"] == request:
                return reply["content"]["status"]

    def family(self):
        self.start()
        return [self.manager.provisioner.pid, *map(int, self.printed(self.client.execute(FAMILY)).split())]

    def assert_ended(self, pids):
        deadline = time.monotonic() + PATIENCE
        while any(map(alive, pids)) and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertEqual(list(filter(alive, pids)), [])

    def test_interrupt_stops_run_all_and_keeps_variables(self):
        self.start()
        by_signal = lambda: os.kill(self.manager.provisioner.pid, signal.SIGINT)
        for interrupt in (self.manager.interrupt_kernel, by_signal):
            loop = self.client.execute('n := 42\nfmt.Println("looping")\nfor {}')
            queued = self.client.execute("n = 0")
            self.assertEqual(self.printed(loop), "looping\n")
            interrupt()
            self.assertEqual([self.status(loop), self.status(queued)], ["error", "aborted"])
            self.assertEqual(self.printed(self.client.execute("fmt.Print(n)")), "42")

    def test_input(self):
        self.start()
        request = self.client.execute("var n int\nfmt.Scan(&n)\nfmt.Print(2 * n)", allow_stdin=True)
        self.assertEqual(self.client.get_stdin_msg(timeout=PATIENCE)["msg_type"], "input_request")
        self.client.input("21")
        self.assertEqual(self.printed(request), "42")

    def test_restart_ends_every_process_and_forgets_variables(self):
        pids = self.family()
        self.manager.restart_kernel()
        self.assert_ended(pids)
        self.client.wait_for_ready(timeout=PATIENCE)
        self.assertIn("undefined: child", self.printed(self.client.execute("child")))

    def test_shutdown_request_ends_every_process(self):
        pids = self.family()
        self.client.shutdown()
        self.assertEqual(self.manager.provisioner.process.wait(PATIENCE), 0)
        self.assert_ended(pids)

    def test_no_process_outlives_a_killed_kernel(self):
        pids = self.family()
        os.kill(pids[0], signal.SIGKILL)
        self.assert_ended(pids)

    def test_no_process_outlives_a_killed_jupyter(self):
        script = "import life, time; print(*life.Life().family(), flush=True); time.sleep(600)"
        with subprocess.Popen([sys.executable, "-B", "-c", script], cwd=os.path.dirname(__file__), stdout=subprocess.PIPE) as jupyter:
            pids = [int(pid) for pid in jupyter.stdout.readline().split()]
            running = list(map(alive, pids))
            jupyter.kill()
        self.assertEqual(running, [True] * 3)
        self.assert_ended(pids)


if __name__ == "__main__":
    unittest.main()
