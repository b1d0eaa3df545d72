"""`rover steer`, `rover train diffusion` and `rover train act`."""

import sys
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from rover_sim import InputError
from rover_sim.cli import common

_PICTURE_KINDS = (".png", ".svg", ".pdf")
Steps = Annotated[int, Option(min=1, max=10_000_000, help="Of 128 routes each.")]
Maps = Annotated[int, Option(min=1, max=5000, help="How many to generate, each 160 m square.")]
TrainingSeed = Annotated[int, Option(min=0, max=2**32)]


def steer(
    scenario: common.ScenarioName,
    sketch: Annotated[
        Path | None,
        Option(metavar="FILE", help="A CSV of east_m,north_m from the rover. One row is a point."),
    ] = None,
    point: Annotated[
        str | None, Option(metavar="EAST,NORTH", help="In place of a sketch. With neither: the next target.")
    ] = None,
    avoid: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A sketch to keep 2 m from. May be repeated.")
    ] = None,
    nudge: Annotated[str | None, Option(metavar="EAST,NORTH", help="Move the rover this far first.")] = None,
    strategy: Annotated[
        str | None, Option(help="rs, op, pr, bi, gd or ss. By default ss, and pr for act.")
    ] = None,
    policy: Annotated[str, Option(help="diffusion or act.")] = "diffusion",
    weights: Annotated[str | None, Option(metavar="PATH", help="What `rover train` wrote.")] = None,
    samples: Annotated[int | None, Option(help="How many routes; 32 by default.")] = None,
    guided_levels: Annotated[
        int | None, Option(help="Of 10. More keep closer to the sketch, and fewer are safer.")
    ] = None,
    strength: Annotated[float | None, Option(help="Of the guidance, where 1 is the paper's.")] = None,
    temperature: Annotated[float | None, Option(help="Of ss, from 0 to 1. Lower is safer.")] = None,
    seed: common.Seed = None,
    sample_seed: Annotated[int, Option(help="Draws other routes on the same ground.")] = 0,
    rover: common.RoverName = None,
    terrain: common.TerrainFile = None,
    pixel_m: common.PixelSize = None,
    height_scale_m: common.HeightScale = None,
    picture: Annotated[
        Path | None, Option(metavar="FILE", help="A .png, .svg or .pdf; by default a new routes*.png here.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a picture that is there.")] = False,
    as_json: common.AsJson = False,
) -> None:
    """Turn a sketch into drivable routes, and draw them."""
    import numpy as np

    from autonomy.steering.sketches import read_offset, read_sketch

    if sketch and point:
        raise InputError("give --sketch or --point, not both")
    picture = _free_picture(picture, overwrite)
    offsets_m = read_sketch(sketch) if sketch else read_offset(point, "--point")[None] if point else None
    avoid_offsets_m = [read_sketch(each) for each in avoid or ()]
    nudge_m = read_offset(nudge, "--nudge") if nudge else None
    chosen = common.chosen_scenario(scenario, terrain, pixel_m, height_scale_m, seed=seed, rover=rover)

    from autonomy.steering.hazards import chart_for, position_m
    from autonomy.steering.picture import save_picture
    from autonomy.steering.settings import STRATEGIES
    from autonomy.steering.steerer import Steerer
    from rover_sim import Mission
    from rover_sim.toolkit import cautions

    given = {"weights": weights, "samples": samples, "guided_levels": guided_levels, "strength": strength}
    given |= {"temperature": temperature}
    steerer = Steerer(policy=policy, strategy=strategy, **{k: v for k, v in given.items() if v is not None})
    seen = Mission(chosen).observe()
    common.warned(cautions(steerer, steerer.settings.policy, [chosen.rover]))
    if offsets_m is None:
        if seen.target_ids[0] < 0:
            raise InputError(f"{scenario}: has no target to steer for; give --sketch or --point")
        offsets_m = np.array([[seen.target_east_m[0], seen.target_north_m[0]]])
    here_m = position_m(seen)
    sketch_m, avoid_m = here_m + offsets_m, [here_m + each for each in avoid_offsets_m]
    chart = chart_for(seen, sketch_m if nudge_m is None else np.vstack([sketch_m, here_m + nudge_m]), avoid_m)
    if ((sketch_m < chart.corner) | (sketch_m > chart.corner + chart.clearance.shape[::-1])).any():
        print("The sketch leaves the map. Its points are read as offsets from the rover.", file=sys.stderr)
    proposal = steerer.propose(chart, here_m, sketch_m, nudge_m, sample_seed)
    settings, best = steerer.settings, next(iter(proposal.choices), None)
    title = f"{STRATEGIES[settings.chosen_strategy].capitalize()}, {settings.policy} policy"
    save_picture(picture, title, seen, chart, proposal, sketch_m, avoid_m)
    if as_json:
        return common.print_json(
            {
                "policy": settings.policy,
                "strategy": settings.chosen_strategy,
                "min_distance_m": proposal.min_distance,
                "mean_distance_m": float(proposal.distances.mean()),
                "hazard_rate": proposal.hazard_rate,
                "best": best,
                "start_m": here_m.tolist(),
                "picture": str(picture),
                "safe": proposal.safe.tolist(),
                "distances_m": proposal.distances.tolist(),
                "routes": (proposal.routes - here_m).round(4).tolist(),
            }
        )
    print(f"{title}: {proposal.safe.sum()} of {len(proposal.safe)} routes are clear of known hazards.")
    if best is not None:
        verb, aim = ("ends", "point") if len(sketch_m) == 1 else ("lies", "sketch on average")
        print(f"The chosen one {verb} {proposal.distances[best]:.1f} m from the {aim}.")
    return print(f"Picture: {picture}. Add --json for the waypoints.")


def _free_picture(picture: Path | None, overwrite: bool) -> Path:
    from rover_sim.toolkit import check_new

    if picture is None:
        names = (Path("routes.png" if number == 1 else f"routes-{number}.png") for number in count(1))
        return next(name for name in names if overwrite or not name.exists())
    if picture.suffix.lower() not in _PICTURE_KINDS:
        raise InputError(f"{picture}: --picture must end in one of {', '.join(_PICTURE_KINDS)}")
    check_new(picture, overwrite)
    return picture


def train_diffusion(
    out: common.Out,
    steps: Steps = 18_000,
    maps: Maps = 256,
    seed: TrainingSeed = 0,
    device: common.Device = None,
    as_json: common.AsJson = False,
) -> None:
    """Train the diffusion policy over routes."""
    _train("diffusion", out, steps, maps, seed, device, as_json)


def train_act(
    out: common.Out,
    steps: Steps = 1200,
    maps: Maps = 64,
    seed: TrainingSeed = 0,
    device: common.Device = None,
    as_json: common.AsJson = False,
) -> None:
    """Train the action-chunking transformer over routes."""
    _train("act", out, steps, maps, seed, device, as_json)


def _train(kind: str, out: Path, steps: int, maps: int, seed: int, device: str | None, as_json: bool) -> None:
    from autonomy.steering.demonstrations import Demonstrations
    from autonomy.steering.terrains import ROVERS, training_maps
    from autonomy.steering.training import train

    def demonstrate(rng: Any) -> Demonstrations:
        print(f"Planning routes on {maps} maps.", file=sys.stderr)
        return Demonstrations(training_maps(maps, rng), rng)

    with common.resumable(out):
        summary = train(kind, demonstrate, out, steps, seed, {"maps": maps, "rovers": ROVERS}, device)
    if as_json:
        return common.print_json(summary)
    losses = f"{summary['first_loss']:.2f} to {summary['loss']:.2f}"
    print(f"The loss went from {losses} in {summary['cpu_s'] / 60:.1f} CPU-minutes.")
    return print(f"Use it with: rover steer SCENARIO --policy {kind} --weights {out}")
