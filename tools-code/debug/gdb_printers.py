"""Runs in gdb, and bounds its pretty-printers.

To show a container, gdb's adapter first lists all its members. That takes minutes for a
large one, and fails or never ends for one that is not yet initialised, and either would
lose all the locals of its frame.
"""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any

import gdb.printing

MAX_MEMBERS = 200  # as maxListedMembers in look.go


def bounded(children: Callable[[], Any]) -> Callable[[], list[Any]]:
    def first_children() -> list[Any]:
        found: list[Any] = []
        with contextlib.suppress(Exception):
            found.extend(itertools.islice(children(), MAX_MEMBERS))
        return found

    return first_children


def never_failing(to_string: Callable[[], Any]) -> Callable[[], str]:
    def text() -> str:
        with contextlib.suppress(Exception):  # a printer may raise anything
            shown = to_string()
            if hasattr(shown, "length"):  # a string that has not been read yet
                shown = shown.value()
            return "" if shown is None else str(shown)
        return "<unreadable>"

    return text


def make_visualizer(value: Any, make: Callable[[Any], Any] = gdb.printing.make_visualizer) -> Any:
    printer = make(value)
    if not isinstance(printer, gdb.ValuePrinter):  # the newer kind can count without listing
        if hasattr(printer, "children"):
            printer.children = bounded(printer.children)
        if hasattr(printer, "to_string"):
            printer.to_string = never_failing(printer.to_string)
    return printer


gdb.printing.make_visualizer = make_visualizer
