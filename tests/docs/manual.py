"""Each block of a page to what covers it."""

from tests.docs.blocks import block_with, blocks_of
from tests.docs.checks import READ, unrun
from tests.docs.listed import EDITS, ELSEWHERE, NOT_RUN, REAL_TIME
from tests.docs.reader import follow


def cover(page, scratch):
    elsewhere, not_run, edits = (
        {block_with(*key): value for key, value in table.items() if key[0] == page}
        for table in (ELSEWHERE, NOT_RUN, EDITS)
    )
    blocks = [_edited(block, edits.get(block, {})) for block in blocks_of(page) if block not in elsewhere | not_run]
    for block in not_run:
        unrun(block)
    for block in blocks:
        if block.language not in ("sh", "python"):
            assert block.language in READ, f"Nothing covers {block}. Say its language, or see tests/docs/listed.py."
            READ[block.language](block, scratch)
    follow(blocks, scratch, real_time=page in REAL_TIME)


def _edited(block, edits):
    for old, new in edits.items():
        assert old in block.text, f"{block} no longer has {old!r}: see tests/docs/listed.py."
        block = block._replace(text=block.text.replace(old, new))
    return block
