"""Runs cells, in the protocol of internal/kernel. It needs only Python 3.9."""

from __future__ import annotations

import sys

# The workspace is off the path until this file has its imports, or a json.py there would replace one.
sys.path[:] = [folder for folder in sys.path if folder]

import ast
import base64
import codecs
import io
import json
import linecache
import os
import queue
import random
import signal
import tempfile
import threading
import types
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Any

# The most characters of one value, or of what a subprocess wrote. The host shows far fewer.
MAX_SHOWN = 1 << 20
MAX_INPUT = 16 << 20
MAX_FRAMES = 6
# A figure is drawn within what every model's provider accepts.
MAX_FIGURE_PIXELS = 1600


class Host:
    """The pipes to the host. They leave descriptors 0 and 1, which any library may use."""

    def __init__(self) -> None:
        self.input = os.fdopen(os.dup(0), "rb")
        self.output = os.fdopen(os.dup(1), "wb")
        self.pid = os.getpid()
        self.lock = threading.RLock()
        self.runs: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        # These are guarded by the lock. A question is a call, or a request for help.
        self.last_id = 0
        self.questions: dict[int, Future[tuple[dict[str, str], bytes]]] = {}
        self.calls: set[int] = set()
        # An interrupt is raised only in a cell, and never in the middle of a message.
        self.in_cell = False
        self.main_is_sending = False
        self.interrupted = False

    def send(self, *events: dict[str, Any]) -> None:
        lines = "".join(json.dumps(event) + "\n" for event in events).encode()
        is_main = threading.current_thread() is threading.main_thread()
        with self.lock:
            self.main_is_sending = is_main
            try:
                self.output.write(lines)
                self.output.flush()
            finally:
                self.main_is_sending = False
        if is_main and self.interrupted:
            self.interrupt()

    def interrupt(self, *_: object) -> None:
        self.interrupted = self.in_cell and self.main_is_sending
        if self.in_cell and not self.main_is_sending:
            raise KeyboardInterrupt

    def ask(self, event: dict[str, Any]) -> Future[tuple[dict[str, str], bytes]]:
        future: Future[tuple[dict[str, str], bytes]] = Future()
        future.set_running_or_notify_cancel()  # a call that was sent cannot be taken back
        with self.lock:
            if not self.in_cell or os.getpid() != self.pid:
                raise RuntimeError("tools can be called only while a cell runs, and not from another process")
            self.last_id += 1
            self.questions[self.last_id] = future
            events = [{**event, "id": self.last_id}]
            if event["kind"] == "call":
                if not self.calls:
                    events.append({"kind": "wait"})
                self.calls.add(self.last_id)
            self.send(*events)
        return future

    def listen(self) -> None:
        try:
            for line in self.input:
                request = json.loads(line)
                if request["kind"] == "answer":
                    self.deliver(request["id"], json.loads(self.input.readline()), self.input.readline())
                else:
                    self.runs.put(request)
        finally:
            os._exit(1)

    def deliver(self, number: int, result: dict[str, str], data: bytes) -> None:
        with self.lock:
            future = self.questions.pop(number, None)
            if number in self.calls:
                self.calls.remove(number)
                if self.calls:
                    self.send({"kind": "wait"})
        if future:
            future.set_result((result, data))

    def await_calls(self) -> None:
        """Waits for the calls that a cell did not."""
        while waiting := list(self.questions.values()):
            waiting[0].result()

    def end_cell(self) -> None:
        self.in_cell = False
        with self.lock:
            abandoned, self.questions = self.questions, {}
            self.calls.clear()
        for future in abandoned.values():
            future.set_result(({"text": "", "code": "canceled", "message": "the cell has ended"}, b"null"))


class Output(io.RawIOBase):
    """Sends what Python prints. What other code writes to descriptors 1 and 2 waits in a file."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self.spill, path = tempfile.mkstemp()
        appending = os.open(path, os.O_WRONLY | os.O_APPEND)
        os.unlink(path)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(appending, 1)
        os.dup2(appending, 2)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        if os.getpid() != self.host.pid:
            return os.write(1, data)
        self.drain()
        part = bytes(data[:MAX_SHOWN])
        self.host.send({"kind": "print", "text": self.decode(part)})
        return len(part)

    def drain(self) -> None:
        spilled = os.read(self.spill, MAX_SHOWN)
        if not spilled:
            return
        text = spilled.decode(errors="replace")
        if len(spilled) == MAX_SHOWN:
            os.lseek(self.spill, 0, os.SEEK_END)
            text += "\n[more was left out]\n"
        self.host.send({"kind": "print", "text": text})


class ToolError(Exception):
    """A tool's failure. Its code is one such as "denied" or "not_found"."""

    def __init__(self, tool: str, code: str, message: str, text: str) -> None:
        super().__init__(f"{tool}: {code}: {message}")
        self.code = code
        self.text = text


class ToolResult:
    """What a tool returned. In async code the call may still be running: await it."""

    def __init__(self, tool: str, future: Future[tuple[dict[str, str], bytes]]) -> None:
        self._tool = tool
        self._future = future
        self._parsed: list[Any] = []

    def _finish(self) -> tuple[dict[str, str], bytes]:
        result, data = self._future.result()
        if "code" in result:
            raise ToolError(self._tool, result["code"], result.get("message", ""), result["text"])
        return result, data

    @property
    def text(self) -> str:
        return self._finish()[0]["text"]

    @property
    def data(self) -> Any:
        if not self._parsed:
            self._parsed.append(json.loads(self._finish()[1]))
        return self._parsed[0]

    def __getitem__(self, name: str) -> Any:
        if name not in ("text", "data"):
            raise KeyError(f"a result has text and data, and not {name!r}")
        return getattr(self, name)

    def __repr__(self) -> str:
        return self.text

    def __await__(self) -> Generator[Any, None, ToolResult]:
        import asyncio

        yield from asyncio.wrap_future(self._future).__await__()
        self._finish()
        return self


def in_async_code() -> bool:
    asyncio = sys.modules.get("asyncio")
    return asyncio is not None and asyncio._get_running_loop() is not None


class Tools:
    """tools.NAME(arguments) calls a tool, and tools.help() lists them."""

    Error = ToolError

    def __init__(self, host: Host) -> None:
        self._host = host

    def help(self, topic: str = "") -> ToolResult:
        result = ToolResult("help", self._host.ask({"kind": "help", "text": str(topic)[:200]}))
        result._finish()
        return result

    def __dir__(self) -> list[str]:
        return list(self.help().data)

    def __getattr__(self, name: str) -> Callable[..., ToolResult]:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name: str) -> Callable[..., ToolResult]:
        if not isinstance(name, str):
            raise TypeError("a tool's name is a string; tools.help() lists them")

        def call(arguments: dict[str, Any] | None = None, /, **named: Any) -> ToolResult:
            if not isinstance(arguments, (dict, type(None))):
                raise TypeError(f"tools.{name} takes a dict or keywords; see tools.help({name!r})")
            text = json.dumps({**(arguments or {}), **named}, default=plain_value)
            if len(text) > MAX_INPUT:
                raise ToolError(name, "too_large", "the input is over 16 MiB", "")
            result = ToolResult(name, self._host.ask({"kind": "call", "tool": name[:200], "input": text}))
            if not in_async_code():
                result._finish()
            return result

        return call


def plain_value(value: Any) -> Any:
    """Lets a path, or one of NumPy's numbers or arrays, be an argument."""
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


class Figures(types.ModuleType):
    """A backend for matplotlib, whose show() sends the open figures to the host."""

    def __init__(self, host: Host) -> None:
        super().__init__("toolports_figures")

        def show(*_: object, **__: object) -> None:
            pyplot = sys.modules.get("matplotlib.pyplot")
            if pyplot is None:
                return
            for number in pyplot.get_fignums():
                figure, png = pyplot.figure(number), io.BytesIO()
                pyplot.close(figure)
                dpi = min(figure.dpi, MAX_FIGURE_PIXELS / max(figure.get_size_inches()))
                figure.savefig(png, format="png", dpi=dpi, bbox_inches="tight")
                host.send({"kind": "figure", "png": base64.b64encode(png.getvalue()).decode()})

        self.show = show
        sys.modules[self.__name__] = self
        os.environ["MPLBACKEND"] = "module://" + self.__name__

    def __getattr__(self, name: str) -> Any:
        if name != "FigureCanvas":
            raise AttributeError(name)
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        return vars(self).setdefault(name, FigureCanvasAgg)


def clip(text: str) -> str:
    if len(text) <= MAX_SHOWN:
        return text
    half = MAX_SHOWN // 2
    return f"{text[:half]}\n[… {len(text) - MAX_SHOWN} characters left out …]\n{text[-half:]}"


def describe(error: BaseException, current: str) -> str:
    """Returns an error with the cells' own lines, the innermost first."""
    places: list[tuple[str, int]] = []
    trace = error.__traceback__
    while trace:
        places.append((trace.tb_frame.f_code.co_filename, trace.tb_lineno))
        trace = trace.tb_next
    try:
        message = str(error)
    except Exception:  # noqa: BLE001 - its __str__ is the cell's code
        message = ""
    if isinstance(error, SyntaxError) and error.filename == current:
        places.append((current, error.lineno or 1))
        message = error.msg
    text = clip(type(error).__name__ + (": " + message if message else ""))
    if isinstance(error, OSError) and error.strerror in ("Read-only file system", "Network is unreachable"):
        text += "; a cell writes and fetches through tools, and has $TMPDIR for scratch files"
    own = [place for place in dict.fromkeys(reversed(places)) if place[0].startswith("<cell ")]
    for file, line in own[:MAX_FRAMES]:
        cell = "" if file == current else " of " + file.strip("<>")
        text += f"\n  at line {line}{cell}: {linecache.getline(file, line).strip()[:160]}"
    return text


class Kernel:
    def __init__(self) -> None:
        self.host = Host()
        self.output = Output(self.host)
        self.stream = io.TextIOWrapper(io.BufferedWriter(self.output), "utf-8", "replace", line_buffering=True)
        self.figures = Figures(self.host)
        self.tools = Tools(self.host)
        self.loop: Any = None
        self.seeded = False
        # Cells get a __main__ of their own, where pickle and dataclasses look for their classes.
        self.own_module = sys.modules["__main__"]
        sys.modules["__main__"] = types.ModuleType("__main__")
        self.names = vars(sys.modules["__main__"])

    def serve(self) -> None:
        sys.stdout = sys.stderr = self.stream
        sys.path.insert(0, "")
        threading.Thread(target=self.host.listen, daemon=True).start()
        self.host.send({"kind": "ready"})
        while True:
            self.host.send(self.run(self.host.runs.get()))

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        file, code = f"<cell {request['cell']}>", request.get("code", "").removeprefix("\ufeff")
        linecache.cache[file] = (len(code), None, [line + "\n" for line in code.split("\n")], file)
        self.names.update(tools=self.tools, ToolError=ToolError)
        if not self.seeded:  # only once, or it would undo a cell's own seed
            random.seed(request.get("seed", 0))
            self.seeded = True
        if sys.stdin.closed:  # exit() does that
            sys.stdin = io.StringIO()
        signal.signal(signal.SIGINT, self.host.interrupt)
        done: dict[str, Any] = {"kind": "done"}
        try:
            self.host.in_cell = True
            try:
                done["text"] = self.show(self.execute(code, file))
            except (Exception, SystemExit):
                self.host.await_calls()
                raise
            self.host.await_calls()
            self.host.in_cell = False
        except BaseException as error:  # noqa: BLE001 - whatever a cell raises is its result
            self.host.in_cell = False
            done.update(error=describe(error, file), out_of_memory=isinstance(error, MemoryError))
        self.host.end_cell()
        self.tidy()
        return done

    def execute(self, code: str, file: str) -> Any:
        """Returns the value of the last statement, if it is an expression."""
        tree = ast.parse(code, file)
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr):
            target = ast.Name("__value__", ast.Store())
            tree.body[-1] = ast.fix_missing_locations(ast.copy_location(ast.Assign([target], last.value), last))
        compiled = compile(tree, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        coroutine = eval(compiled, self.names)
        if coroutine is not None:
            self.run_async(coroutine)
        return self.names.pop("__value__", None)

    def run_async(self, coroutine: Any) -> None:
        import asyncio

        self.loop = self.loop or asyncio.new_event_loop()
        task = self.loop.create_task(coroutine)
        try:
            self.loop.run_until_complete(task)
        finally:
            task.cancel()  # or after an interrupt it would go on in the next cell

    def show(self, value: Any) -> str:
        self.figures.show()
        if value is None:
            return ""
        return clip(value if isinstance(value, str) else repr(value))

    def tidy(self) -> None:
        """Sends what is left of the output, and drops the figures of a cell that failed."""
        if not self.stream.closed:
            self.stream.flush()
        self.output.drain()
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")


if __name__ == "__main__":
    Kernel().serve()
