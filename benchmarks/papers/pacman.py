"""PACMAN against its baselines on Four Rooms and Taxi: python -m benchmarks.papers.pacman [--tune]"""

import argparse
import json
import time
from itertools import product
from pathlib import Path

import numpy as np

from autonomy.pacman.parsing import read_laws
from autonomy.pacman.planner import Planner
from benchmarks.papers.pacman_learners import PlannerAlone, SweptPacman
from benchmarks.papers.pacman_tasks import TASKS, TEACHERS
from benchmarks.papers.pacman_trials import (
    AIDED,
    ALONE,
    EPISODES,
    MARGIN,
    METHODS,
    MISLED_EPISODES,
    MOST_COUNTED,
    PLAIN,
    PUBLISHED,
    SWEPT,
    episodes_to_near_best,
    returns,
)
from benchmarks.papers.pacman_tuning import tune
from rover_sim.report.pages import BLUE, GREEN, GREY, ORANGE, PURPLE, chart

SETTINGS_FILE = Path(__file__).with_name("pacman_settings.json")
PICTURE = Path(__file__).parents[2] / "docs/img/pacman-papers.png"
SEEDS = range(10)


def measure(task, settings):
    """Returns by teacher and method, as [seed, episode]. Clingo makes every plan."""
    planner = Planner(read_laws(task.laws_file))

    def runs(method, settings, teacher):
        return np.array([list(returns(task, method, settings, teacher, seed, planner)) for seed in SEEDS])

    found = {
        (teacher, name): runs(method, settings[name], teacher)
        for (name, method), teacher in product(METHODS.items(), TEACHERS)
    }
    found[None, SWEPT] = runs(SweptPacman, settings[SWEPT], None)
    return found | dict.fromkeys(product([None, *TEACHERS], [ALONE]), runs(PlannerAlone, {}, None))


def print_tables(task, found):
    def counts(teacher, name):
        return [episodes_to_near_best(task, teacher, run) for run in found[teacher, name]]

    def near_best(teacher, name):
        never = counts(teacher, name).count(MOST_COUNTED)
        return f"{np.mean(counts(teacher, name)):.1f}" + f" ({never})" * bool(never)

    def ratio(teacher, form, rivals):
        return np.mean(counts(teacher, form)) / min(np.mean(counts(teacher, name)) for name in rivals)

    names = [*METHODS, ALONE]
    for title, cell in {
        "First episode's return": lambda *case: f"{found[case][:, 0].mean():.1f}",
        "Episodes to near-best (and seeds that never got there)": near_best,
        "Mean return over all episodes": lambda *case: f"{found[case].mean():.1f}",
    }.items():
        print(f"\n{task.name}, whose best return is {task.best_return:.0f}. {title}:\n")
        print(f"| Teacher | {' | '.join(names)} |\n" + "|---" * (len(names) + 1) + "|")
        for teacher in [*TEACHERS, None]:
            cells = (cell(teacher, name) if (teacher, name) in found else "" for name in names)
            print(f"| {teacher or 'none'} | {' | '.join(cells)} |")
    for form in (SWEPT, PLAIN):
        print(f"\nEpisodes of {form}, over those of the best published baseline, and of the best of all:\n")
        for teacher in TEACHERS:
            ratios = (f"{ratio(teacher, form, rivals):.2f}" for rivals in (PUBLISHED, PUBLISHED | AIDED))
            print(f"{teacher}: {', '.join(ratios)}")


def draw(results):
    lines = {
        SWEPT: {"color": BLUE, "linewidth": 2.0, "zorder": 3},
        PLAIN: {"color": BLUE, "linestyle": ":", "linewidth": 1.2},
        **{name: {"color": colour} for name, colour in zip(AIDED, (ORANGE, GREEN, PURPLE), strict=True)},
        ALONE: {"color": GREY},
    }
    with chart(11, 8.6, layout="constrained") as figure:
        grid = figure.subplots(2 * len(TASKS), 4, sharex=True, sharey=True)
        for axes, (task, teacher) in zip(grid.flat, product(TASKS, TEACHERS), strict=True):
            for name, style in lines.items():
                shortfall = task.best_return - results[task.name][teacher, name].mean(axis=0)
                axes.plot(range(1, EPISODES + 1), shortfall, label=name, **{"linewidth": 0.9} | style)
            if teacher.misleading:
                axes.axvspan(0, MISLED_EPISODES + 0.5, color=GREY, alpha=0.12, linewidth=0)
            axes.set_yscale("symlog", linthresh=MARGIN, linscale=0.5)
            axes.set_yticks([0, MARGIN, 10, 100, 1000], ["0", str(MARGIN), "10", "100", "1,000"])
            axes.set(xlim=(0, 2 * MISLED_EPISODES), ylim=(2000, -0.4))
            axes.set_title(str(teacher).capitalize(), fontsize=8.5)
            if axes in grid[:, 0]:
                axes.set_ylabel(task.name)
        figure.supxlabel("Episode (shaded while the misleading teacher speaks)", fontsize=9)
        figure.supylabel("Return short of the best, mean of 10 seeds", fontsize=9)
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=len(lines))
        figure.savefig(PICTURE, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true", help=f"first write {SETTINGS_FILE.name} afresh")
    if parser.parse_args().tune:
        SETTINGS_FILE.write_text(json.dumps({"version": 1} | tune(), indent=1) + "\n")
    settings, results = json.loads(SETTINGS_FILE.read_text()), {}
    for task in TASKS:
        results[task.name] = measure(task, settings[task.name])
        print_tables(task, results[task.name])
    draw(results)
    print(f"\n{time.process_time():.0f} s of processor time")


if __name__ == "__main__":
    main()
