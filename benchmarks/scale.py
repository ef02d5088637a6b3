"""Every method's time and memory as the sample grows, each fit in a process of its own."""

import multiprocessing
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from inputs import load

import irtlab as irt

SIZES = ["SweSAT, 5,000 x 80", "50,000 x 80", "500,000 x 80"]
METHODS = {
    "Rasch": irt.fit_rasch,
    "2PL": irt.fit_2pl,
    "3PL": irt.fit_3pl,
    "Graded": irt.fit_graded,
    "Conditional ML": irt.fit_conditional,
    "Kernel": irt.fit_kernel,
    "Monotone kernel": partial(irt.fit_kernel, monotone=True),
    "Mokken coefficients": irt.mokken.scalability,
    "Mokken item selection": irt.mokken.select_items,
    "Splines (optimal scores)": irt.fit_splines,
    "Davidian, all degrees": irt.fit_davidian,
    "Histogram": irt.fit_histogram,
    "Ramsay, all knots": irt.fit_ramsay,
    "Dirichlet process Rasch": partial(irt.fit_dp_rasch, rng=1),
    "Dirichlet mixture 2PL": partial(irt.fit_dp_2pl, rng=1),
}


def fit_once(method, data):
    """Seconds, and the peak memory of the whole process in MB."""
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    METHODS[method](data)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.perf_counter() - start, peak / (2**20 if sys.platform == "darwin" else 2**10)


def table():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    rows = []
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for method in METHODS:
            print(f"Scaling {method}", file=sys.stderr)
            row = {"Method": method}
            for size in SIZES:
                seconds, peak = pool.submit(fit_once, method, load(size)).result()
                row[size] = f"{seconds:.2f} s"
            rows.append(row | {"Peak memory": f"{peak:,.0f} MB"})
    return rows
