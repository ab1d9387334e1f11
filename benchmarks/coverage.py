"""How often each 95% interval holds the truth, over seeded trials with correlated noise.

Run from the repository's root: python -m benchmarks.coverage [TRIALS]
"""

import sys

import numpy as np

from tests import trials

STUDIES = {
    "workload W": (trials.fit_in_waves, trials.TRUTH),
    "roll decay": (trials.fit_decay, trials.DECAY_TRUTH),
}


def main(count):
    met = True
    for title, (run, truth) in STUDIES.items():
        for kind in ("red", "swell"):
            summaries = [run(seed, kind).summary for seed in range(count)]
            converged = sum(summary.converged for summary in summaries)
            print(f"{title}, {kind} noise: {converged} of {count} fits converged", flush=True)
            for name in summaries[0].parameters:
                estimates = [summary.parameters[name] for summary in summaries]
                share = np.mean([trials.covers(estimate, truth[name]) for estimate in estimates])
                scatter = np.std([estimate.value for estimate in estimates])
                claimed = np.sqrt(np.mean([x.std**2 for x in estimates if x.std]))
                print(f"  {name:24} covers {share:6.1%}   std / scatter {claimed / scatter:.2f}")
                met &= bool(0.9 <= share <= 0.99)
    print("All within 90 to 99%." if met else "NOT all within 90 to 99%.")
    return met


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if len(sys.argv) > 1 else 200))
