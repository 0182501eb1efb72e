"""The manual's pages, and the code in them."""

from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = {str(path.relative_to(ROOT)): path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}


class Block(NamedTuple):
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def _tokens(page):
    return MarkdownIt().enable("table").parse(PAGES[page].read_text())


def blocks_of(page):
    """Fenced or indented, at any depth."""
    found = (token for token in _tokens(page) if token.type in ("fence", "code_block"))
    return [Block(page, token.map[0] + 1, token.info.strip(), token.content) for token in found]


def spans_of(page):
    """The code within its sentences and tables."""
    return [span.content for token in _tokens(page) for span in token.children or () if span.type == "code_inline"]


def block_with(page, words):
    found = [block for block in blocks_of(page) if words in block.text]
    assert len(found) == 1, f"{page} has {len(found)} blocks with {words!r}, and tests/docs expects one."
    return found[0]
