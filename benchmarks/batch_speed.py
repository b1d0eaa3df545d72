"""Time `rover generate` and `rover bench` beside LunarLander: python -m benchmarks.batch_speed [COUNT...]

Times are of whole commands on two workers with the physics compiled. Memory is the processes' peak sum.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.step_speed import single_env
from benchmarks.timing import timed

WORKERS = 2
BASELINES = ("random", "greedy", "safe-mode", "flight-rules")


def on_workers(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        return timed(*arguments, "--workers", WORKERS, "--out", Path(folder) / "out")


def main(counts):
    baselines = [word for name in BASELINES for word in ("-c", name)]
    on_workers("generate", "--count", 10)
    on_workers("bench", "smoke", *baselines)
    lander_per_s = single_env("LunarLander-v3", 100_000)()
    print(f"LunarLander-v3: {lander_per_s:,.0f} steps/s on one core")
    jobs = {f"generate {count:,}": (count, ("generate", "--count", count, "--seed", 77)) for count in counts}
    jobs["bench recovery-v1, four baselines"] = 1000, ("bench", "recovery-v1", *baselines)
    for title, (scenarios, arguments) in jobs.items():
        seconds, megabytes, _ = on_workers(*arguments)
        steps = WORKERS * seconds * lander_per_s / scenarios
        print(
            f"{title}: {seconds:.1f} s, {megabytes:,.0f} MB, {steps:,.0f} LunarLander steps a scenario",
            flush=True,
        )


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [10_000, 100_000])
