"""Pages that need no network and run no script."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from robopg import __version__
from robopg.files import write_file

_MOST_ROWS = 500


class Section(NamedTuple):
    title: str
    text: str
    chart: str | None = None
    """From `picture`."""
    table: Sequence[Mapping[str, str]] = ()
    """Each row's cells, by their headings."""


def write_html(path: str | Path, template: str, **values: object) -> None:
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template(template).render(version=__version__, most_rows=_MOST_ROWS, **values)
    write_file(Path(path), page.encode(errors="backslashreplace"))


def write_sections(
    path: str | Path, title: str, headline: Mapping[str, str], notes: Sequence[str], sections: Sequence[Section]
) -> None:
    write_html(path, "sections.html", title=title, headline=headline, notes=notes, sections=sections)
