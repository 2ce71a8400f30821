"""Support vector machines against scikit-learn's libsvm, one thread each: python -m benchmarks.machines"""

import numpy as np
from sklearn.svm import SVC, SVR

import groundfit as gf
from benchmarks.common import seconds, show, simulated


def against_libsvm(rows, C, gamma, classes):
    X, y = simulated(rows, 9)
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), (y - y.mean()) / y.std()
    y = np.digitize(y, [-0.5, 0.5]) if classes else y
    ours = gf.estimator("svm", "classification" if classes else "regression", C=C, gamma=gamma)
    peer = SVC(C=C, gamma=gamma, break_ties=True) if classes else SVR(C=C, gamma=gamma)
    mine, theirs = (seconds(lambda m=m: m.fit(X, y)) for m in (ours, peer))
    new = np.random.default_rng(1).uniform(-1.7, 1.7, (1000, 9))
    apart = np.abs(ours.predict(new) - peer.predict(new)).mean()
    work = f"{rows:,} rows, C={C}, {'three classes' if classes else 'regression'}"
    return {"work": work, "groundfit_s": mine, "peer_s": theirs, "ratio": theirs / mine, "mean_difference": apart}


if __name__ == "__main__":
    show(
        against_libsvm(rows, C, gamma, classes)
        for classes in (False, True)
        for rows in (400, 5000)
        for C, gamma in ((3, 0.1), (100, 0.02))
    )
