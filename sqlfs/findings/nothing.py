"""Names the cause of an empty selection."""

import math
from collections import Counter

from sqlfs.errors import named, plural
from sqlfs.preparation.dataset import Dataset
from sqlfs.search.answer import Answer

# A column that explains this much alone must not be passed over in silence.
_STRIKING = 0.1
_MAX_NAMED = 5


def why_nothing(dataset: Dataset, answer: Answer | None, *, screened: bool = True) -> str:
    unasked = (each for each in dataset.profiles if each.column not in dataset.roles.set_aside)
    skipped = Counter(each.skipped.split(":")[0] for each in unasked if each.skipped)
    causes = "; ".join(f"{reason}: {count:,}" for reason, count in skipped.most_common())
    cause = "every column was skipped."
    if answer:
        by_rate = "none lowers the inconsistency by more than the tolerance."
        cause = _cause(dataset, answer) if screened else by_rate
    return f"No column was selected: {cause}" + (f" Skipped as {causes}." if causes else "")


def _cause(dataset: Dataset, answer: Answer) -> str:
    (budget, size), sample = answer.plan.limit, answer.rows.sample
    if answer.is_limited and budget < math.inf:
        return f"none that tells fits within {named('budget', budget)}."
    if answer.is_limited:
        return f"those that tell do not fit within {named('max_features', size)}."
    if (time := dataset.roles.time) and (answer.dead or answer.unfilled):
        return (
            f"nothing learnt from the earlier rows by {time.name!r} holds in the later ones. "
            f"Without {named('order_by')}, rows are held out at random."
        )
    evidence = plural(len(answer.rows), "row")
    if (group := sample.group) and answer.rows.groups is not None:
        evidence = f"{plural(len(set(answer.rows.groups.tolist())), 'group')} by {group.name!r}"
    elif answer.rows.groups is not None:
        evidence = f"{plural(answer.rows.groups.max() + 1, 'row')} and their near copies"
    elif time:
        evidence += f", within periods of {time.name!r}"
    elif not sample.is_whole:
        evidence = f"a sample of {evidence}"
    cause = f"in {evidence}, none tells more than chance would, alone or with others."
    if missed := dataset.names_of(answer.plan.units.features(answer.beyond.missed)):
        listed = ", ".join(map(repr, missed[:_MAX_NAMED]))
        return f"on all rows some tell ({listed}), but too faintly to show in {evidence}."
    if answer.beyond.quiet is not None:
        cause += f" Nor does any alone in all {plural(dataset.rows.count, 'row')}."
    if len(answer.subsets) > 1:
        cause = f"in {evidence}, what seemed beyond chance did not hold on held-out rows."
    alone = answer.alone.d2s
    best = max(alone, key=alone.__getitem__, default=None)
    if best is not None and alone[best] > _STRIKING:
        name, among = dataset.usable[best].name, plural(len(dataset.usable), "column")
        cause += (
            f" {name!r} explains {alone[best]:.0%} alone, but the best of {among} can do so "
            f"by luck. If you had reason to expect it, pass {named('keep', name)}."
        )
    if group or time or dataset.rows.companion or not sample.is_whole:
        return cause
    return f"{cause} For a small table without noise, select with {named('screen', False)}."
