"""Time one Python peer: `python peers.py PEER TASK FILE [TASK FILE ...]`.

Prints the peer's version, and then the seconds and the log-likelihood of each task, a line each.
Every peer runs with its default settings, less any work that the task does not ask for.
"""

import signal
import sys
from importlib.metadata import version

import numpy as np
from timing import best_time

PATIENCE = 20  # seconds; a slower task is given up, and reported with an infinite log-likelihood


def give_up(*_):
    raise KeyboardInterrupt  # which no peer will catch


def theta_irt(task, scores):
    import theta

    if task == "eap":
        fit = theta.fit(scores, "2PL")
        return lambda: (np.asarray(fit.score(scores)[0]), np.nan)[1]

    def call():
        fit = theta.fit(scores, {"rasch": "1PL", "3pl": "3PL"}.get(task, "2PL"))
        if task == "errors":
            fit.standard_errors(scores)
        return fit.loglik

    return call


def python_mirt(task, scores):
    import mirt

    scores = np.nan_to_num(scores, nan=-1).astype(int)
    if task == "groups":
        settings = {"model": "GRM", "invariance": "strict", "n_categories": int(scores.max()) + 1}
        return lambda: mirt.fit_multigroup(scores[:, :-1], scores[:, -1], **settings).log_likelihood
    models = (
        {"rasch": "1PL", "3pl": "3PL"}
        if scores.max() == 1
        else {"rasch": "PCM", "2pl": "GPCM", "graded": "GRM"}
    )
    settings = {"model": models.get(task, "2PL"), "compute_standard_errors": task == "errors"}
    if scores.max() > 1:
        settings["n_categories"] = (scores.max(axis=0) + 1).tolist()
    if task in ("eap", "wle"):
        fit = mirt.fit_mirt(scores, **settings)
        return lambda: (mirt.fscores(fit, scores, task.upper()), np.nan)[1]
    return lambda: mirt.fit_mirt(scores, **settings).log_likelihood


def girth(task, scores):
    import girth

    by_item = np.nan_to_num(scores.T, nan=girth.INVALID_RESPONSE).astype(int)
    fit = {"rasch": girth.onepl_mml, "2pl": girth.twopl_mml}[task]
    return lambda: (fit(by_item), np.nan)[1]


if __name__ == "__main__":
    peer, *jobs = sys.argv[1:]
    prepare = {"theta-irt": theta_irt, "mirt": python_mirt, "girth": girth}[peer]
    print(version(peer))
    signal.signal(signal.SIGALRM, give_up)
    warm_up = True  # a peer's first call loads its modules
    for task, path in zip(jobs[::2], jobs[1::2], strict=True):
        scores = np.loadtxt(path, delimiter=",")
        signal.alarm(PATIENCE * (1 + warm_up))
        try:
            print(*best_time(prepare(task, scores), warm_up))
        except KeyboardInterrupt:
            print(PATIENCE, "inf")
        signal.alarm(0)
        warm_up = peer == "theta-irt"  # which compiles anew for each task
