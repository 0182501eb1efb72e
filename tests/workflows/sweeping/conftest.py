from contextlib import ExitStack

import dask
import pytest

from tests.workflows.sweeping.clusters import Cluster


@pytest.fixture
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), stack)
        stack.enter_context(dask.config.set(cluster.config))
        yield cluster
