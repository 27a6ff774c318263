"""Incidents and healthy look-alikes, staged on real servers.

Rules may be fitted to the `tuning` group. The `held-out` group says whether they hold for forms that
their author has not seen, so do not read it while writing them.
"""

import pkgutil
from importlib import import_module

GROUPS = {"tuning": "tuning", "held-out": "held_out"}


def cases(group):
    """Every `Case` of a group: what its modules' `@incident`, `@look_alike` and `@blind` made."""
    package = import_module(f"{__name__}.{GROUPS[group]}")
    modules = [
        import_module(f"{package.__name__}.{each.name}") for each in pkgutil.iter_modules(package.__path__)
    ]
    return [
        case for module in modules for value in vars(module).values() for case in getattr(value, "cases", ())
    ]
