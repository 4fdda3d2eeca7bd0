#!/usr/bin/env python3
"""Times whole runs whose agents and checks do next to nothing, which leaves kitchen's own work.

Usage: benches/overhead.py target/release/kitchen [--items 20 200] [--rounds 3]

The peer is a shell loop that makes the same commits in a worktree each, and squashes them: the
least that a person's own script could do, with no checks on fresh checkouts and nothing stored.
"""

import argparse
import os
import statistics
import subprocess
import time
from pathlib import Path

from scripted import WORKER, Stopwatch, item, items, user

LOOP = f"""
set -e
for KITCHEN_ITEM; do
    git worktree add -q -b "$KITCHEN_ITEM" ../work
    (cd ../work && {WORKER})
    git merge -q --squash "$KITCHEN_ITEM" && git commit -qm Land
    git worktree remove ../work && git branch -qD "$KITCHEN_ITEM"
done
"""
CROWDS = (0, 400)
SLOW_GIT = """#!/bin/sh
case "$PWD $*" in *slow*) sleep 1 ;; esac
PATH=${PATH#*:} exec git "$@"
"""


def with_kitchen(kitchen: Path, count: int, **project: object) -> tuple[float, float]:
    """Seconds until all are ready, the server's start included, and then to land them."""
    with user(kitchen) as someone:
        someone.set_up("true", **project)
        someone.hire(more="[director]\ncheck_ahead = false\n")
        with Stopwatch() as ready:
            someone.cook(items(count))
        with Stopwatch() as landed:
            someone.kitchen("approve", "--run", "1")
        someone.expect_commits(count)
        return ready.seconds, landed.seconds


def with_loop(kitchen: Path, count: int) -> float:
    with user(kitchen) as someone:
        someone.set_up("true")
        with Stopwatch() as loop:
            someone.run("sh", "-c", LOOP, "loop", *(it["id"] for it in items(count)))
        someone.expect_commits(count)
        return loop.seconds


def all_ways(kitchen: Path, count: int) -> tuple[float, float, float, float]:
    ready, landed = with_kitchen(kitchen, count)
    return ready, with_kitchen(kitchen, count, sandbox={})[0], landed, with_loop(kitchen, count)


def server_cpu(kitchen: Path) -> tuple[float, float]:
    """Its seconds to start, and for a run of 20 items."""
    with user(kitchen) as someone:
        someone.set_up("true")
        someone.hire(more="[director]\ncheck_ahead = false\n")
        someone.kitchen("runs")
        stat = Path(f"/proc/{someone.kitchen('server', 'status')['pid']}/stat")

        def so_far() -> float:
            ticks = stat.read_text().rpartition(")")[2].split()[11:13]
            return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

        start = so_far()
        someone.cook(items(20))
        return start, so_far() - start


def in_a_crowd(kitchen: Path, others: int) -> tuple[float, float]:
    crowd = [subprocess.Popen(["sleep", "600"]) for _ in range(others)]
    try:
        # kitchen looks again at a process in its first two seconds.
        time.sleep(2)
        return server_cpu(kitchen)
    finally:
        for process in crowd:
            process.kill()
            process.wait()


def beside_a_slow_repository(kitchen: Path, is_busy: bool) -> float:
    """The slowest of ten answers to a card, while each git command of another run takes a second."""
    with user(kitchen) as someone:
        git = someone.root / "bin/git"
        git.parent.mkdir()
        git.write_text(SLOW_GIT)
        git.chmod(0o755)
        someone.set_up("true")
        someone.run("cp", "-a", str(someone.repo), str(someone.root / "slow"))
        someone.env["PATH"] = f"{git.parent}:{someone.env['PATH']}"
        someone.cook(items(10))
        cards = someone.kitchen("approvals")
        if is_busy:
            someone.cook([item("late")], "--detach", "-C", str(someone.root / "slow"))
        delays = []
        for card in cards:
            time.sleep(0.7)
            with Stopwatch() as answer:
                someone.kitchen("reject", str(card["id"]))
            delays.append(answer.seconds)
        return max(delays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kitchen", type=Path, help="a release build")
    parser.add_argument("--items", type=int, nargs="+", default=[20, 200])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    kitchen = arguments.kitchen
    print(f"{'seconds an item':16}{'to ready':>12}{'confined':>12}{'to land':>12}{'loop':>12}")
    for count in arguments.items:
        rounds = [all_ways(kitchen, count) for _ in range(arguments.rounds)]
        times = map(statistics.median, zip(*rounds, strict=True))
        print(f"{f'{count} items':16}" + "".join(f"{each / count:12.3f}" for each in times))
    turns = [[in_a_crowd(kitchen, others) for others in CROWDS] for _ in range(7)]
    for others, samples in zip(CROWDS, zip(*turns, strict=True), strict=True):
        start, run = map(statistics.median, zip(*samples, strict=True))
        print(f"server's CPU beside {others} more processes: start {start:.2f} s, run {run:.2f} s")
    for place, is_busy in (("alone", False), ("beside a slow repository", True)):
        seconds = beside_a_slow_repository(kitchen, is_busy)
        print(f"the slowest answer to a card, {place}: {seconds * 1000:.0f} ms")


if __name__ == "__main__":
    main()
