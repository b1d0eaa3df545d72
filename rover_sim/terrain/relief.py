"""Generated relief: rolling ground, craters, ledges and ripples. Shapes are estimates."""

from dataclasses import replace

import numpy as np
from scipy import fft

from rover_sim.core.layout import Array
from rover_sim.terrain.geology import Geology, lay_out, patches, slopes_deg
from rover_sim.terrain.site import Site

_SMALLEST_CRATER_M = 8
_LARGEST_CRATER_M = 110
_RIPPLE_WAVELENGTH_M = 7
_LEDGE_M = 0.3


def generate(site: Site, size_m: int, rng: np.random.Generator) -> tuple[Array, Geology]:
    heights_m = _rolling_ground(size_m, site.median_slope_deg, rng)
    ejecta = _add_craters(heights_m, site.craters_per_km2, rng)
    laid = lay_out(heights_m, np.ones(heights_m.shape, bool), site, rng)
    heights_m += _LEDGE_M * (np.clip(5 * laid.exposure, 0, 1) + np.clip(5 * laid.exposure - 3, 0, 1))
    heights_m += (
        site.ripple_height_m
        * np.clip(3 * np.minimum(laid.sandiness, -laid.crust), 0, 1)
        * _ripples(size_m, rng)
    )
    return heights_m, replace(laid, rockiness=laid.rockiness + ejecta)


def _rolling_ground(size_m: int, median_slope_deg: float, rng: np.random.Generator) -> Array:
    """A self-affine surface. It is cut from a larger one, so that a tile can lie on a hillside."""
    span = fft.next_fast_len(size_m + 128)
    per_m = np.hypot(fft.fftfreq(span)[:, None], fft.rfftfreq(span)).astype(np.float32)
    amplitude = (per_m**2 + np.float32(500.0**-2)) ** -1.1 * np.exp(-((per_m * 5) ** 2))
    amplitude[0, 0] = 0
    spectrum = rng.standard_normal((span, 2 * per_m.shape[1]), dtype=np.float32).view(np.complex64)
    surface = fft.irfft2(spectrum * amplitude, (span, span))[:size_m, :size_m]
    surface = surface / surface.std()
    # Real ground has benches and scarps, which give its slopes a longer tail than noise has.
    surface += 0.16 * np.sin(3.2 * surface + 0.5 * patches(surface.shape, 120, rng))
    grade = np.tan(np.radians(np.median(slopes_deg(surface)[::3, ::3])))
    return (surface * (np.tan(np.radians(median_slope_deg)) / grade)).astype(np.float32)


def _add_craters(heights_m: Array, per_km2: float, rng: np.random.Generator) -> Array:
    """Counts fall as the square of diameter, and most craters are worn. Returns the fresh ones' ejecta."""
    size_m = len(heights_m)
    ejecta = np.zeros_like(heights_m)
    for _ in range(rng.poisson(per_km2 * size_m**2 / 1e6)):
        radius_m = min(_SMALLEST_CRATER_M / np.sqrt(1 - rng.random()), _LARGEST_CRATER_M) / 2
        freshness = rng.random() ** 2.5
        depth_m = 2 * radius_m * (0.035 + 0.12 * freshness)
        north, east = rng.random(2) * size_m
        rows, columns = (
            slice(max(int(at - 3 * radius_m), 0), min(int(at + 3 * radius_m), size_m)) for at in (north, east)
        )
        y, x = np.ogrid[rows, columns]
        radii = np.hypot(y - north, x - east) / radius_m
        fade = np.clip(3 - radii, 0, 1)
        bowl = np.minimum(radii, 1) ** 2 * (2 - np.minimum(radii, 1) ** 2) - 1
        rim = np.exp(-(((radii - 1) / np.where(radii < 1, 0.3, 0.55)) ** 2))
        heights_m[rows, columns] += depth_m * (0.8 * bowl + 0.2 * rim * fade)
        ejecta[rows, columns] += 2.5 * freshness * fade * np.exp(-(((radii - 1.2) / 0.8) ** 2))
    return ejecta


def _ripples(size_m: int, rng: np.random.Generator) -> Array:
    wind = rng.random() * np.pi
    along_m = np.arange(size_m, dtype=np.float32)
    downwind_m = np.float32(np.cos(wind)) * along_m + np.float32(np.sin(wind)) * along_m[:, None]
    return np.sin(2 * np.pi / _RIPPLE_WAVELENGTH_M * downwind_m + 2 * patches((size_m, size_m), 30, rng)) / 2
