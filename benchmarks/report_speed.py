"""Processor time to write reports and videos: python -m benchmarks.report_speed"""

import os
import tempfile
from pathlib import Path

from rover_sim import fly, load_scenario
from rover_sim.bench.benchmarking import bench
from rover_sim.bench.workers import Workers
from rover_sim.console.video import write_video
from rover_sim.mission.record import FlightRecord
from rover_sim.recovery.sets import load_set
from rover_sim.report.benchmark import write_bench_report
from rover_sim.report.flight import write_report

VIDEO_S = 3


def measure(name, write, *arguments):
    began_s = sum(os.times()[:4])  # with ffmpeg's
    write(*arguments)
    print(f"{name:44} {sum(os.times()[:4]) - began_s:4.1f} s")


def main():
    records = {sols: FlightRecord.of(fly(load_scenario("dust-storm", sols=sols))) for sols in (5, 50)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_report(records[5], folder)  # fonts and compiled code load once
        write_video(records[5], folder / "first.mp4", 0.1)
        for sols, record in records.items():
            measure(f"Report of a {sols}-sol flight", write_report, record, folder)
            measure(f"{VIDEO_S} s of MP4 of it", write_video, record, folder / f"{sols}.mp4", VIDEO_S)
        for count in (100, 1000):
            part, out = load_set("recovery-v1").part(0, count), folder / str(count)
            summary = bench(part, ["greedy", "flight-rules"], out, workers=Workers(1))
            measure(f"Report of two controllers on {count:,} scenarios", write_bench_report, summary, out)


if __name__ == "__main__":
    main()
