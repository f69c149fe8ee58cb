"""Reads `additive` and `monotone` against the table's columns."""

from sqlfs.engines.table import Table
from sqlfs.errors import OptionError, named
from sqlfs.model.form import Form
from sqlfs.options import ResampleOptions, contradiction
from sqlfs.preparation.dataset import Dataset


def form_of(dataset: Dataset, options: ResampleOptions) -> Form:
    option, table, names = named("monotone"), Table("", dataset.roles.features), list[str]()
    if options.monotone and not dataset.number and len(dataset.rows.class_names) > 2:
        raise contradiction(option, "more than two classes, which have no one risk to rise or fall")
    nominal = {each.name for each in dataset.profiles if not each.is_ordered}
    for pattern in options.monotone:
        # A name such as `debt[1]` is not a glob.
        found = [each.name for each in table.columns if each.name == pattern]
        found = found or [each.name for each in table.matching(pattern, option)]
        if nominal.issuperset(found):
            what = f"{found[0]!r} is not" if len(found) == 1 else f"no match of {pattern!r} is"
            raise OptionError(
                f"{option}: {what} a number or a date. "
                f"If it holds numbers in an order, name it in {named('numeric')}."
            )
        names += [name for name in found if name not in nominal]
    is_card = options.additive or bool(options.monotone)
    return Form(options.additive, is_card, frozenset(dataset.features_of(names)))
