"""How physics is compiled.

A `kernel` is called by other compiled code, and stays a plain function to Python. An `entry` is a
compiled function that Python calls. Neither may allocate: with reference counting off, passing an
array costs nothing and threads share no counters.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from rover_sim.core.caching import cache_folder

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return register_jitable(**_OPTIONS)(function)


def small[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel so short that calling it would cost more than its work, so LLVM must inline it."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that is pasted into its callers, the only way for numba to return a record uncopied.

    Not a `register_jitable`: after inlining one of those, numba drops writes to records' arrays as dead.
    """
    return numba.njit(inline="always", **_OPTIONS)(function)


def entry[Function: Callable[..., Any]](function: Function) -> Function:
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder(Path(function.__code__.co_filename).parent))
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = previous


def fixed_types[Function: Callable[..., Any]](compiled: Function) -> Function:
    """An entry that is always given the same types, so that they are worked out once and not at each call.

    Nothing checks later calls: a strided array, or one of another dtype, would be misread.
    """
    dispatcher: Any = compiled
    native = compiled if numba.config.DISABLE_JIT else None

    def call(*arguments: Any) -> Any:
        nonlocal native
        if native is None:
            native = dispatcher.compile(tuple(numba.typeof(argument) for argument in arguments))
        return native(*arguments)

    return cast(Function, call)


class _CompileNotice(event.Listener):
    """Says once why a first run is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("rover_sim."):
            self.said = True
            print("Compiling the physics. This takes up to a minute, and is kept.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
