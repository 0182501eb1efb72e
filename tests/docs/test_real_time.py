import pytest

from tests.docs.listed import REAL_TIME
from tests.docs.manual import cover


@pytest.mark.parametrize("page", REAL_TIME)
def test_the_page_works_as_written(page, tmp_path):
    cover(page, tmp_path)
