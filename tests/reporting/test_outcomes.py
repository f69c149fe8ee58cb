"""What is said and drawn of counts and of survival."""

from dataclasses import replace

import pytest

import sqlfs
from sqlfs.results import Effect


@pytest.fixture
def outcome(selection):
    """Makes a selection with the ratios 4 and 0.25, in `units`, which is 1 over all rows."""

    def make(task, units=1, **options):
        effects = (
            Effect("debt", 1, "low", 500, None, 0.25 * units, exposure=800),
            Effect("debt", 2, "high", 500, None, 4 * units, exposure=200),
        )
        rates = dict.fromkeys(["inconsistent_rows", "inconsistency_rate", "baseline_rate"])
        options |= {"screen": True}
        return replace(selection, task=task, options=options, bin_effects=effects, **rates)

    return make


@pytest.mark.parametrize(
    ("units", "lead_in", "finding"),
    [
        (1, "per unit of years (1 overall)", "4 for “high”, but 0.25 for “low”"),
        (2e-5, "per 100,000 units of years (2 overall)", "8 for “high”, but 0.5 for “low”"),
    ],
)
def test_counts_are_told_as_rates(outcome, units, lead_in, finding):
    summary = sqlfs.summarize(outcome("counts", units, exposure="years"))
    assert (summary.lead_in, summary.findings) == (f"Rate of risk {lead_in}", {"debt": finding})
    assert "inconsisten" not in " ".join(summary.remarks)


def test_survival_has_a_concordance_and_a_scale_of_its_own(outcome):
    summary = sqlfs.summarize(replace(outcome("survival", event="died"), concordance=0.7123))
    assert summary.lead_in == "Events against those expected at average risk (1 overall)"
    assert summary.figures[1] == ("0.712", "concordance of the selection")
    assert "small even for a good model" in summary.notes[0]


def test_the_plots_name_the_rate_and_draw_no_inconsistency(outcome):
    result = outcome("counts", exposure="years")
    assert "Rate of risk per unit of years" in result.plot("effects").as_svg()
    assert "no inconsistency rate" in result.plot("inconsistency").as_svg()


def test_the_d2_of_later_rows_is_within_periods(selection):
    summary = sqlfs.summarize(replace(selection, options={"screen": True, "order_by": "day"}))
    assert summary.figures[0][1] == "of risk explained on later rows, within periods of day (D2)"
