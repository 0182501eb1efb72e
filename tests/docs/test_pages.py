"""Every block of the manual is run, or read by the code that it is for. `listed.py` has the exceptions.

With -s, this shows each command and its time.
"""

import re

import pytest

from tests.docs.blocks import PAGES, ROOT, spans_of
from tests.docs.checks import command_named
from tests.docs.listed import EDITS, ELSEWHERE, NOT_RUN, REAL_TIME
from tests.docs.manual import cover


@pytest.mark.parametrize("page", [page for page in PAGES if page not in REAL_TIME])
def test_the_page_works_as_written(page, tmp_path):
    cover(page, tmp_path)


def test_commands_within_sentences_exist_with_their_flags():
    spans = {(page, span) for page in PAGES for span in spans_of(page) if span.startswith("robopg ")}
    assert spans
    for page, span in spans:
        command, rest = command_named(span.split()[1:])
        flags = {"--help", *(flag for parameter in command.params for flag in parameter.opts)}
        assert set(re.findall(r"--[\w-]+", " ".join(rest))) <= flags, (page, span)


def test_the_exceptions_name_pages_and_tests_that_exist():
    assert {page for page, _ in [*ELSEWHERE, *NOT_RUN, *EDITS]} <= PAGES.keys()
    for file, test in (name.split("::") for name in ELSEWHERE.values()):
        assert f"def {test}(" in (ROOT / "tests" / file).read_text()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("```sh\nrobopg certs --ot certs\n```", "--ot"),
        ("- A list\n\n  ~~~python\n  from robopg.arm import load_leg\n  ~~~", "load_leg"),
        ("```toml\nlerning_rate = 0.1\n```", "Did you mean 'learning_rate'"),
        ("```rust\nfn main() {}\n```", "Nothing covers"),
        ("    robopg status", "Nothing covers"),
        ("```sh\nno-such-program\n```", "not found"),
        ("```sh\nls /nowhere\n```", "outside its folder"),
    ],
)
def test_a_wrong_page_fails(tmp_path, monkeypatch, text, words):
    (tmp_path / "wrong.md").write_text(text)
    monkeypatch.setitem(PAGES, "wrong.md", tmp_path / "wrong.md")
    with pytest.raises(AssertionError, match=words):
        cover("wrong.md", tmp_path)
