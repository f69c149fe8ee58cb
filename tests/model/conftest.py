from contextlib import ExitStack

import pytest

from sqlfs.options import SelectOptions
from sqlfs.preparation.dataset import prepare
from sqlfs.preparation.sample import draw_sample
from sqlfs.progress import Progress
from sqlfs.search.history import History
from sqlfs.search.plan import make_plan
from sqlfs.search.study import gather, study
from sqlfs.sources.opening import open_source


@pytest.fixture
def dataset_of():
    with ExitStack() as opened:

        def dataset_of(frame, **given):
            options = SelectOptions("y", **given)
            source = opened.enter_context(open_source(frame, options, None))
            return prepare(source.engine, source.table, options)

        yield dataset_of


@pytest.fixture
def study_of(dataset_of):
    def study_of(frame, **given):
        dataset = dataset_of(frame, **given)
        plan = make_plan(dataset, SelectOptions("y", **given), ())
        return study(gather(dataset, plan, draw_sample(dataset, 0), History(), Progress())[0], plan)

    return study_of
