"""How a penalty tames a polynomial of degree 9 that is fitted to ten noisy points of a sine.

Without a penalty the curve passes through every point and swings between them. The training
error only rises with the penalty λ, so it cannot choose one; the true error is least in between.

    python examples/polynomial_penalty.py [PLOT_FILE]
"""

import math
import sys

import numpy as np
from matplotlib import pyplot
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

NOISE, DEGREE, POINTS = 0.3, 9, 10
# Draws differ in how wildly the unpenalised curve swings. This one shows it plainly.
SEED = 2
SHOWN = {"-∞": 0.0, "-18": math.exp(-18), "0": 1.0}
PENALTIES = 2.0 ** np.arange(-30, 31)
# The midpoints of equal steps, over which a mean is an integral for x uniform on [0, 1].
EVERYWHERE = (np.arange(2000) + 0.5) / 2000
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#8C8C8C"


def sine(x):
    return np.sin(2 * np.pi * x)


def sample():
    x = np.linspace(0, 1, POINTS)
    return x, sine(x) + np.random.default_rng(SEED).normal(scale=NOISE, size=POINTS)


def fit(x, y, penalty):
    """The curve with the least summed squared error plus λ times its squared coefficients."""
    # The intercept is the coefficient of x⁰, and is penalised like the rest. Unscaled powers are
    # too ill-conditioned for the default solver.
    ridge = Ridge(penalty, fit_intercept=False, solver="svd")
    model = make_pipeline(PolynomialFeatures(DEGREE), ridge).fit(x[:, None], y)
    return lambda at: model.predict(at[:, None])


def errors(x, y, penalty):
    """The root mean squared error on the training points, and on all possible new ones."""
    curve = fit(x, y, penalty)
    training = np.mean((curve(x) - y) ** 2)
    true = np.mean((curve(EVERYWHERE) - sine(EVERYWHERE)) ** 2) + NOISE**2
    return math.sqrt(training), math.sqrt(true)


def draw_fit(ax, x, y, name, penalty):
    ax.plot(EVERYWHERE, sine(EVERYWHERE), "--", color=GREY, label="sin(2πx)")
    ax.plot(EVERYWHERE, fit(x, y, penalty)(EVERYWHERE), color=BLUE, label="fit")
    ax.plot(x, y, "o", color="black", markersize=4, label="training points")
    ax.set(title=f"ln λ = {name}", xlabel="x", ylim=(-2, 2))


def draw_errors(ax, training, true):
    ax.plot(np.log(PENALTIES), training, color=BLUE, label="training error")
    ax.plot(np.log(PENALTIES), true, color=ORANGE, label="true error")
    ax.axhline(NOISE, linestyle=":", color=GREY, label="noise: no true error is lower")
    ax.set(xlabel="ln λ", ylabel="root mean squared error", ylim=(0, None))
    ax.legend(frameon=False, loc="lower right")


def main(plot_file="polynomial_penalty.png"):
    x, y = sample()
    training, true = np.transpose([errors(x, y, penalty) for penalty in PENALTIES])
    print(f"{'ln λ':>6}  {'training':>8}  {'true':>6}")
    for name, penalty in SHOWN.items():
        print("{:>6}  {:8.3f}  {:6.3f}".format(name, *errors(x, y, penalty)))
    print(f"The true error is least, {true.min():.3f}, at λ = 2^{true.argmin() - 30}.")

    layout = [list(SHOWN), ["errors"] * len(SHOWN)]
    figure, axes = pyplot.subplot_mosaic(layout, figsize=(10, 6.5), layout="constrained")
    for name, penalty in SHOWN.items():
        draw_fit(axes[name], x, y, name, penalty)
    axes["0"].legend(frameon=False)
    draw_errors(axes["errors"], training, true)
    figure.savefig(plot_file)
    print(f"Wrote {plot_file}.")
    return figure


if __name__ == "__main__":
    main(*sys.argv[1:2])
