"""Records scikit-learn's logistic probes for the Go tests, or times it on the benchmark's work.

python scikit.py record > scikit.json
python scikit.py time
"""

import json
import sys
import time

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

PENALTIES = [1e4, 1e3, 100, 10, 1, 0.1]


def planted(
    rng: np.random.Generator, rows: int, width: int, share: float
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Rows with a weak truth direction, unequal scales, one huge component and one constant."""
    truth = rng.random(rows) < share
    x = rng.normal(size=(rows, width)) + np.outer(
        truth, rng.normal(size=width)
    ) * 2 / np.sqrt(width)
    x *= rng.lognormal(size=width)
    x[:, 0] = x[:, 0] * 30 + 4000
    x[:, 1] = 0.3
    return x.round(2), truth


def record() -> None:
    rng = np.random.default_rng(0)
    cases = []
    for name, train, width, share in [
        ("wide", 24, 60, 0.5),
        ("tall and unbalanced", 90, 6, 0.25),
    ]:
        x, truth = planted(rng, train + 10, width, share)
        x[1], truth[1] = x[0], not truth[0]  # no probe can fit both
        scaled = StandardScaler().fit(x[:train]).transform(x)
        fits = []
        for penalty in PENALTIES:
            model = LogisticRegression(C=1 / penalty, tol=1e-12, max_iter=100_000).fit(
                scaled[:train], truth[:train]
            )
            fits.append(
                {
                    "penalty": penalty,
                    "probabilities": model.predict_proba(scaled)[:, 1]
                    .round(7)
                    .tolist(),
                }
            )
        cases.append(
            {
                "name": name,
                "rows": x.tolist(),
                "truth": truth[:train].tolist(),
                "fits": fits,
            }
        )
    print(
        json.dumps(
            {"scikit-learn": sklearn.__version__, "cases": cases}, separators=(",", ":")
        )
    )


def time_fits() -> None:
    """Three logistic probes at 36 layers, at scikit-learn's default tolerance, with nothing read or stored."""
    rng = np.random.default_rng(0)
    elapsed = 0.0
    for _ in range(36 * 3):
        x, truth = planted(rng, 180, 2560, 0.5)
        start = time.perf_counter()
        scaled = StandardScaler().fit_transform(x)
        model = LogisticRegression(warm_start=True, max_iter=1000)
        for penalty in PENALTIES:
            model.set_params(C=1 / penalty).fit(scaled, truth)
        elapsed += time.perf_counter() - start
    print(f"scikit-learn {sklearn.__version__}: {elapsed:.1f} s")


if __name__ == "__main__":
    {"record": record, "time": time_fits}[sys.argv[1]]()
