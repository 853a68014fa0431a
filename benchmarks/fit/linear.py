"""Fits linear models by Newton's method. A model is a coefficient for each named feature."""

import numpy as np


def fit_choice(cases, penalty):
    """Each case is (features, right, weight): the model learns to give the right rows the most chance."""
    names = list(cases[0][0])
    rows = np.concatenate([np.array([features[name] for name in names], float).T for features, _, _ in cases])
    right = np.concatenate([case[1] for case in cases])
    sizes = [len(case[1]) for case in cases]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(cases)), sizes)
    weights = np.array([case[2] for case in cases])
    weights = (weights / weights.sum())[owner]
    # In units of each feature's spread within a case, so that one penalty suits them all.
    spread = (rows - (np.add.reduceat(rows, starts) / np.array(sizes)[:, None])[owner]).std(axis=0) + 1e-9
    rows = rows / spread
    model = np.zeros(len(names))
    for _ in range(60):
        scores = rows @ model
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[owner]) + 1e-300
        chance = odds / np.add.reduceat(odds, starts)[owner]
        wanted = odds * right / np.add.reduceat(odds * right, starts)[owner]
        centred = rows - np.add.reduceat(rows * chance[:, None], starts)[owner]
        curvature = centred.T @ (centred * (weights * chance)[:, None]) + penalty * np.eye(len(names))
        step = np.linalg.solve(curvature, rows.T @ (weights * (wanted - chance)) - penalty * model)
        model += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-4:
            break
    return dict(zip(names, (model / spread).tolist(), strict=True))


def fit_yes_or_no(cases, penalty):
    """Each case is (features, yes, weight). It is a choice between the features and a row of zeros."""
    names = [name for name in cases[0][0] if name != "constant"]
    means = {name: np.mean([case[0][name] for case in cases]) for name in names}
    choices = [
        (
            {"constant": [1, 0]} | {name: [one[name] - means[name], 0] for name in names},
            [yes, not yes],
            weight,
        )
        for one, yes, weight in cases
    ]
    model = fit_choice(choices, penalty)
    return model | {"constant": model["constant"] - sum(model[name] * means[name] for name in names)}


def fit_line(features, target):
    """Least squares."""
    model = np.linalg.lstsq(np.array(list(features.values())).T, target, rcond=None)[0]
    return dict(zip(features, model.tolist(), strict=True))
