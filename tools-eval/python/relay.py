"""Starts the project's interpreter, and passes it the host's requests.

It exists to turn an interrupt into SIGINT. No thread of the interpreter itself could
do that while, say, a regular expression holds the interpreter's lock.
"""

from __future__ import annotations

import os
import queue
import signal
import subprocess
import sys
import threading
from typing import IO

INTERRUPT = b'{"kind":"interrupt"}\n'


def find_interpreter() -> str:
    """Follows the workspace's link here, in the sandbox, where it can lead nowhere new."""
    for folder in (".venv", "venv"):
        path = os.path.join(folder, "bin", "python")
        if os.path.lexists(path):
            return os.path.abspath(path)
    return sys.executable


def forward(lines: queue.SimpleQueue[bytes], to: IO[bytes]) -> None:
    """Has a thread of its own, so that a kernel that does not read holds up no interrupt."""
    while True:
        try:
            to.write(lines.get())
            to.flush()
        except OSError:
            return


def listen(kernel: subprocess.Popen[bytes], lines: queue.SimpleQueue[bytes]) -> None:
    for line in sys.stdin.buffer:
        if line == INTERRUPT:
            os.kill(kernel.pid, signal.SIGINT)
        else:
            lines.put(line)
    kernel.kill()


def main() -> None:
    interpreter = find_interpreter()
    try:
        kernel = subprocess.Popen([interpreter, "-c", sys.argv[1]], stdin=subprocess.PIPE)
    except OSError as error:
        name = os.path.relpath(interpreter)
        sys.exit(f"{name} cannot be started ({error.strerror}); if it leads outside the workspace, that folder needs --exec-read")
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=forward, args=(lines, kernel.stdin), daemon=True).start()
    threading.Thread(target=listen, args=(kernel, lines), daemon=True).start()
    code = kernel.wait()
    if code < 0:
        os.write(2, signal.Signals(-code).name.encode())
        code = 128 - code
    os._exit(code)


if __name__ == "__main__":
    main()
