"""Lets a package list its public names without importing them, which would slow every start."""

import sys
from collections.abc import Callable
from importlib import import_module


def on_demand(package: str, *modules: str) -> Callable[[str], object]:
    """A package's `__getattr__`. It looks for a name of `__all__` in `modules`, lightest first."""

    def attribute(name: str) -> object:
        if name in modules:
            return import_module(f"{package}.{name}")
        for module in modules if name in sys.modules[package].__all__ else ():
            if hasattr(found := import_module(f"{package}.{module}"), name):
                return getattr(found, name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return attribute
