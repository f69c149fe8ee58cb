"""The cut, on curves that are written out."""

import pytest

from sqlfs.model.held_out import Measured
from sqlfs.search.forward.choices import UNLIMITED, Extent
from sqlfs.search.forward.cut import Curve, Point, cut


def measured(d2, error=0.0):
    return Measured(d2, 2 * error, d2, error)


def curve_of(d2s, error=0.0, best=None, **others):
    points = {
        Extent(0, size): Point(tuple(range(size)), measured(d2, error))
        for size, d2 in enumerate([0, *d2s])
    }
    others.setdefault("evidence", [50] * len(d2s))
    return Curve(points, measured(best or max(d2s), error), **others)


def size(curve, retain=None, limit=UNLIMITED):
    return len(cut(curve, retain, limit).units)


RISING = [0.3, 0.45, 0.487, 0.492, 0.496, 0.498, 0.499, 0.5]


@pytest.mark.parametrize(("retain", "expected"), [(None, 5), (0.99, 5), (0.97, 3), (1, 8)])
def test_the_default_keeps_99_percent(retain, expected):
    assert size(curve_of(RISING), retain) == expected


def test_a_noisy_curve_keeps_more_columns_but_only_sure_ones_and_only_by_default():
    noisy = curve_of(RISING, error=0.05)
    assert cut(noisy, None, UNLIMITED) == (tuple(range(7)), {5, 6})
    assert size(curve_of(RISING, error=0.05, evidence=[50] * 6 + [3, 50])) == 6
    assert size(curve_of(RISING, error=0.05, evidence=[50] * 4 + [5, 3, 2, 2])) == 7
    assert size(noisy, 0.99) == 5


def test_a_lead_of_all_columns_is_chased_only_if_it_is_beyond_luck():
    unsure = {"error": 0.01, "evidence": [0] * 8}
    assert [size(curve_of(RISING, best=b, **unsure)) for b in (0.503, 0.51, 0.6)] == [6, 5, 8]


def test_under_a_limit_the_share_is_of_the_best_that_fits():
    assert size(curve_of([0.3, 0.45, 0.451, 0.7]), limit=Extent(size=3)) == 2


def test_a_rule_without_noise_keeps_its_last_column():
    assert [size(curve_of([0.6, 0.993, 1.0]), retain) for retain in (None, 0.99)] == [3, 2]


def test_a_decisive_flag_stays_by_default():
    assert cut(curve_of([0.5], decisive=(9,)), None, UNLIMITED).units == (0, 9)


@pytest.mark.parametrize(
    ("units", "d2", "is_exact", "is_taken"),
    [
        ((7, 8), 0.497, False, True),
        ((7, 8), 0.49, True, False),
        (tuple(range(9, 16)), 0.5, False, False),
        (tuple(range(9, 16)), 0.5, True, True),
    ],
)
def test_a_rule_must_keep_the_share_and_be_shorter_or_exact(units, d2, is_exact, is_taken):
    curve = curve_of(RISING, rule=Point(units, measured(d2)), is_rule_exact=is_exact)
    assert (cut(curve, None, UNLIMITED).units == units) == is_taken
