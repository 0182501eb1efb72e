import re
from zipfile import ZipFile

import pytest

from tests.install.wheel import ROOT, build_wheel, copy_source


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_the_wheel_has_all_of_robopg_and_sim_and_whatever_is_added_to_them(tmp_path):
    names = copy_source(tmp_path)
    added = ["robopg/new/__init__.py", "robopg/new/deep/page.html", "sim/new/scene.xml", "sim/new/my-meshes/a.stl"]
    for name in [*added, "robopg/__pycache__/stale.cpython-311.pyc"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    with ZipFile(build_wheel(tmp_path)) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
        assert {"LICENSE", "NOTICE"} <= {name.rpartition("/")[2] for name in wheel.namelist()}
    assert shipped == {re.sub("^sim/", "robopg_sim/", name) for name in names + added if re.match("robopg/|sim/", name)}
    assert "robopg/py.typed" in shipped
