"""What pip would install for some extras, and so which of the modules here would be absent."""

from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, requires
from pathlib import Path
from tomllib import loads

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
owners = cache(packages_distributions)


def needs(name, extra):
    if name == "robopg":
        return map(Requirement, PROJECT["optional-dependencies"][extra] if extra else PROJECT["dependencies"])
    try:
        every = map(Requirement, requires(name) or ())
    except PackageNotFoundError:
        return ()
    return [each for each in every if not each.marker or each.marker.evaluate({"extra": extra})]


def installed_by(extras):
    """The distributions' names."""
    seen, waiting = set(), [("robopg", extra) for extra in ("", *extras)]
    while waiting:
        if (wanted := waiting.pop()) not in seen:
            seen.add(wanted)
            waiting += [(canonicalize_name(it.name), extra) for it in needs(*wanted) for extra in ("", *it.extras)]
    return {name for name, _ in seen}


def absent_with(extras):
    there = installed_by(extras)
    return [module for module, names in owners().items() if there.isdisjoint(map(canonicalize_name, names))]
