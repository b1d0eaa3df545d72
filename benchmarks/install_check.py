"""The last commit, installed as users install it: python -m benchmarks.install_check OUT

It is installed in OUT from a wheel, and then from its git URL. Each is used from an empty folder with a new
home, by a user who has no network and cannot write to the installation. That takes Linux's `unshare`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
AS_NOBODY_OFFLINE = ("unshare", "--user", "--map-user=65534", "--net")


def call(*words, **settings):
    return subprocess.run(
        [*map(str, words)], check=True, stdout=subprocess.PIPE, text=True, **settings
    ).stdout


def use(venv, home):
    home.mkdir()

    def rover(*arguments):
        settings = {"HOME": str(home), "PATH": os.defpath}
        return json.loads(
            call(*AS_NOBODY_OFFLINE, venv / "bin/rover", *arguments, "--json", cwd=home, env=settings)
        )

    rover("run", "dust-storm", "--out", "flight")
    assert rover("replay", "flight", "--verify")["exact"]
    rover("generate", "--count", 4, "--out", "set")
    rover("collect", "set", "-c", "flight-rules", "--out", "data")
    rover("train", "clone", "data", "--out", "cloned")
    names = [name for name in rover("list", "controllers")["controllers"] if name != "clone"]
    names += ["clone,weights=cloned", "greedy+filter", "noisy+copilot"]
    summary = rover("bench", "set", *(word for name in names for word in ("-c", name)), "--out", "bench")
    assert not any(row["controller_failures"] for row in summary["controllers"].values())
    print(f"{home.name}: {len(summary['controllers'])} controllers flew, with digest {summary['digest']}.")


def main(out):
    out.mkdir(parents=True)
    venv = out / "venv"
    call(sys.executable, "-m", "venv", venv)
    pip = venv / "bin/python", "-m", "pip", "--quiet", "--disable-pip-version-check"
    call("git", "clone", "--quiet", CHECKOUT, out / "clone")
    call(*pip, "wheel", "--no-deps", "--wheel-dir", out, out / "clone")
    call("rm", "-rf", out / "clone")
    for name, url in (("wheel", next(out.glob("*.whl")).as_uri()), ("git", f"git+{CHECKOUT.as_uri()}")):
        call(*pip, "install", "--constraint", CHECKOUT / "constraints.txt", f"rover-sim[rl] @ {url}")
        call("chmod", "-R", "a-w", venv)
        try:
            use(venv, out / name)
        finally:
            call("chmod", "-R", "u+w", venv)
        call(*pip, "uninstall", "--yes", "rover-sim")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
