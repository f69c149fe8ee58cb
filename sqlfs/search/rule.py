"""Looks for fewer columns that are as consistent on all rows as those of a first search."""

from dataclasses import replace

from sqlfs.options import DEFAULT_RETAIN, SelectOptions
from sqlfs.preparation.encoded import Subset
from sqlfs.search.candidates import Candidates
from sqlfs.search.forward.order import ranked_units
from sqlfs.search.forward.path import critical_evidence
from sqlfs.search.plan import Plan
from sqlfs.search.rate.methods import SPARE_CELLS, Found, RateSearches

# The search looks among at most so many columns that tell.
_MAX_RIVALS = 32
# Groups this large are not consistent by accident.
_ROWS_PER_GROUP = 10
# Columns nearly fix the target if they leave at most this share of its inconsistency.
_NEARLY_FIXED = 0.02


def find_rule(
    candidates: Candidates, rate: RateSearches, plan: Plan, options: SelectOptions
) -> Found | None:
    """None where the rate knows nothing of what was asked, or says little about new rows."""
    (fitter, path), rows = candidates.pilot, rate.dataset.rows
    start = Subset(path.first_with(DEFAULT_RETAIN).units)
    baseline = Subset(plan.units.features(start))
    spare = min(SPARE_CELLS // rows.stored, _MAX_RIVALS)
    is_blind = plan.preferred or plan.purchases or rows.companion or candidates.design.rows.by_time
    # A rule is a table over all of its columns.
    if is_blind or plan.form.is_card or not 0 < len(baseline) <= min(spare, plan.limit.size):
        return None
    critical = critical_evidence(path.peak, len(fitter.choices.unit_of))
    ranked = ranked_units(fitter, path, start)
    pool = [unit for unit in ranked if unit in start or path.peak[unit] > critical][:spare]
    if options.tolerance is not None:
        return rate.smallest(pool, start, baseline, options.tolerance)
    if not _is_trusted(candidates, rate, baseline):
        return None
    rivals = Subset(plan.units.features(pool))
    own, most = rate.count(baseline)([baseline, Subset()])
    # Where the columns nearly fix the target, any that tell may complete the rule.
    if not plan.retain and own <= _NEARLY_FIXED * most and not rate.count(rivals).of(rivals):
        return replace(rate.smallest(pool, start, rivals, 0.0), is_exact=True)
    return rate.smallest(pool[: len(start)], start, baseline, options.allowed_rise)


def _is_trusted(candidates: Candidates, rate: RateSearches, features: Subset) -> bool:
    """Whether the rows have little noise, and are many to a group."""
    fit, most = candidates.fit, rate.dataset.rows.count / _ROWS_PER_GROUP
    is_quiet = fit.error < fit.moments.scatter.trace() / 2
    return bool(is_quiet and rate.count(features).encoded.count_groups(features) <= most)
