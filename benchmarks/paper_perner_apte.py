"""Perner and Apte's Tables 1 and 3. Steel plate faults stand in for their unpublished welds."""

import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score

import sqlfs
from benchmarks.harness import data_folder, print_heading, print_row
from sqlfs.estimators import C45Classifier

# Error on the training rows (unpruned, pruned), the same cross-validated, and the tree's nodes.
PUBLISHED = {
    10: (1.5, 3.8, 29.4, 28.7, 236),
    15: (1.4, 3.0, 26.4, 26.4, 204),
    20: (1.5, 2.6, 23.8, 22.8, 178),
    24: (0.9, 1.7, 24.5, 23.5, 166),
    None: (0.9, 1.6, 25.0, 24.5, 161),
}
BEST_IN_PAPER = 20


def tables() -> None:
    frame = pd.read_csv(data_folder("more") / "steel-plates-faults.csv")
    features, classes = frame.drop(columns="class"), frame["class"]
    order = [column.name for column in sqlfs.rank(frame, "class", raw=True, sample="all").columns]
    folds = StratifiedKFold(10, shuffle=True, random_state=0)

    def first(top: int | None) -> pd.DataFrame:
        return features[[name for name in features if name in order[:top]]]

    print("Error in percent and nodes of the pruned tree, with the paper's in brackets\n")
    print_heading(
        "Top columns",
        "Training, unpruned",
        "Training, pruned",
        "10-fold, unpruned",
        "10-fold, pruned",
        "Nodes",
    )
    for top, (*published, nodes) in PUBLISHED.items():
        trees = [C45Classifier(prune=prune).fit(first(top), classes) for prune in (False, True)]
        right = [tree.score(first(top), classes) for tree in trees]
        right += [cross_val_score(tree, first(top), classes, cv=folds).mean() for tree in trees]
        errors = [f"{100 * (1 - a):.1f} ({b})" for a, b in zip(right, published, strict=True)]
        print_row(top or f"all {len(order)}", *errors, f"{trees[1].get_n_nodes()} ({nodes})")

    def used_by_tree(top: int | None) -> list[str]:
        tree = C45Classifier().fit(first(top), classes).tree_
        return [str(first(top).columns[place]) for place in tree.columns_used()]

    used, by_merit = used_by_tree(None), set(order[:BEST_IN_PAPER])
    print(
        f"\nC4.5 uses {len(used)} of {len(order)} columns. Against the top {BEST_IN_PAPER} by "
        f"merit: {len(by_merit & set(used))} in both, {len(by_merit - set(used))} by merit only, "
        f"{len(set(used) - by_merit)} in the tree only. The root is {used[0]} with all columns "
        f"and {used_by_tree(BEST_IN_PAPER)[0]} with the top {BEST_IN_PAPER}.\n"
    )
    print_heading("Place", "By merit", "By first use in the tree", "Its place by merit")
    for place, (ranked, split_on) in enumerate(zip(order[:10], used, strict=False), 1):
        print_row(place, ranked, split_on, order.index(split_on) + 1)
