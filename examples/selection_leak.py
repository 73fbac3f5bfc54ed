"""Features selected on all rows find skill in pure noise. Selected inside the folds, none.

The labels have nothing to do with the features, so every model's true accuracy is 0.5. But among
thousands of features some agree with these rows' labels by chance. Selecting them before the
split lets the test rows choose the features that they are then predicted from.

    python examples/selection_leak.py [PLOT_FILE]
"""

import sys

import numpy as np
from matplotlib import pyplot
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import heldout as ho

ROWS, FEATURES, KEPT, SEED = 100, 5000, 50, 0


def accuracy(model, X, y):
    run = ho.evaluate(model, X, y, plan=ho.kfold(5, repeats=3), metric="accuracy", checks=False)
    return run.estimate("accuracy")


def compare_selections():
    X = np.random.default_rng(SEED).normal(size=(ROWS, FEATURES))
    y = np.arange(ROWS) % 2
    # Wrong: heldout is handed features that have already seen every label.
    selected = SelectKBest(k=KEPT).fit_transform(X, y)
    # Right: the selection is part of the model, so each fold makes its own.
    pipeline = make_pipeline(SelectKBest(k=KEPT), LogisticRegression())
    return {
        "selected on all rows": accuracy(LogisticRegression(), selected, y),
        "selected inside the folds": accuracy(pipeline, X, y),
    }


def draw(estimates):
    figure, ax = pyplot.subplots(figsize=(7, 2.8), layout="constrained")
    for place, estimate in enumerate(estimates.values()):
        ax.hlines(place, estimate.low, estimate.high, color="#0072B2", linewidth=2)
        ax.plot(estimate.value, place, "o", color="#0072B2")
    ax.axvline(0.5, linestyle="--", color="#8C8C8C", label="true accuracy")
    ax.set_yticks(range(len(estimates)), list(estimates))
    ax.set(xlim=(0.2, 1.02), ylim=(1.6, -0.6), xlabel="accuracy, with 95% confidence interval")
    ax.set_title(f"The best {KEPT} of {FEATURES:,} features of pure noise")
    ax.legend(frameon=False, loc="lower right")
    return figure


def main(plot_file="selection_leak.png"):
    estimates = compare_selections()
    for name, estimate in estimates.items():
        print(f"{name + ':':27}accuracy {estimate}")
    draw(estimates).savefig(plot_file)
    print(f"The true accuracy is 0.5. Wrote {plot_file}.")
    return estimates


if __name__ == "__main__":
    main(*sys.argv[1:2])
