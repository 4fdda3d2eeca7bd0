#!/usr/bin/env python3
"""kitchen's panes beside tmux's: CPU, key to echo, idle cost, first frame and memory.

    benches/panes.py --kitchen target/release/kitchen [--only PART...]

Each side is a server and a client attached at 120x40, with 10,000 rows of history, in a home of
its own. It reads /proc, so it needs Linux.
"""

import argparse
import fcntl
import json
import os
import pty
import random
import select
import shlex
import shutil
import statistics
import struct
import subprocess
import tempfile
import termios
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import streams

T = TypeVar("T")

COLUMNS, ROWS, HISTORY = 120, 40, 10_000
PATIENCE = 300
# Streams have next to no capitals, so a client that sends only changed cells sends these whole.
READY, FINISHED = "READY", "FINISHED"
QUIET = f"echo {READY}; exec cat"
TMUX_CONFIG = f"""
set -g history-limit {HISTORY}
set -g default-size {COLUMNS}x{ROWS}
set -g status off
set -g escape-time 0
set -ga terminal-features ',*:RGB'
"""


class Client:
    """A client on a terminal that reads everything and draws nothing."""

    def __init__(self, argv: list[str], folder: Path, env: dict[str, str]) -> None:
        self.terminal, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *argv],
            cwd=folder,
            env=env,
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
        )
        os.close(far_end)

    def press(self, keys: str) -> None:
        os.write(self.terminal, keys.encode())

    def read(self, seconds: float) -> bytes:
        ready, _, _ = select.select([self.terminal], [], [], max(seconds, 0))
        return os.read(self.terminal, 1 << 16) if ready else b""

    def wait_for(self, text: str) -> None:
        seen, deadline = b"", time.monotonic() + PATIENCE
        while text.encode() not in seen:
            if time.monotonic() > deadline:
                raise SystemExit(f"{text} never reached the terminal")
            seen = seen[-len(text) :] + self.read(1)

    def drain(self, seconds: float) -> int:
        """Returns how many bytes were drawn meanwhile."""
        drawn, deadline = 0, time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            drawn += len(self.read(left))
        return drawn

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


class Side(ABC):
    """A server with no panes yet, whose folder is a git repository."""

    def __init__(self, program: str, home: Path) -> None:
        self.program, self.home, self.folder = program, home, home / "app"
        self.env = {
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "KITCHEN_HOME": str(home / "kitchen"),
            "TMUX_TMPDIR": str(home),
        }
        (home / ".tmux.conf").write_text(TMUX_CONFIG)
        (self.folder / ".claude").mkdir(parents=True)
        (self.folder / ".claude/director.json").write_text('{"checks": {"CHECK_SUITE": "true"}}')
        self.git("init")
        self.git("add", ".")
        self.git("-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-m", "Start")

    def run(self, *argv: str, folder: Path | None = None) -> str:
        return subprocess.run(
            argv,
            cwd=folder or self.folder,
            env=self.env,
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    def git(self, *args: str) -> None:
        self.run("git", *args)

    def client(self, *args: str) -> closing[Client]:
        return closing(Client([self.program, *args], self.folder, self.env))

    @abstractmethod
    def open(self, name: str, script: str, folder: Path | None = None) -> None: ...

    @abstractmethod
    def capture(self, name: str) -> str: ...

    @abstractmethod
    def end(self, name: str) -> None: ...

    @abstractmethod
    def attach(self, name: str) -> closing[Client]:
        """One pane, on the whole terminal."""

    @abstractmethod
    def overview(self) -> closing[Client]:
        """What a person leaves open all day."""

    @abstractmethod
    def server(self) -> int: ...

    @abstractmethod
    def close(self) -> None: ...


class Kitchen(Side):
    def open(self, name: str, script: str, folder: Path | None = None) -> None:
        self.run(self.program, "station", "open", name, "--", "sh", "-c", script, folder=folder)

    def capture(self, name: str) -> str:
        return self.run(self.program, "station", "capture", name)

    def end(self, name: str) -> None:
        self.run(self.program, "station", "close", name)

    def attach(self, name: str) -> closing[Client]:
        return self.client("attach", name)

    def overview(self) -> closing[Client]:
        return self.client()

    def server(self) -> int:
        return int(json.loads(self.run(self.program, "server", "status", "--json"))["pid"])

    def close(self) -> None:
        self.run(self.program, "server", "stop")


class Tmux(Side):
    def open(self, name: str, script: str, folder: Path | None = None) -> None:
        self.run(self.program, "new-session", "-d", "-s", name, "sh", "-c", script, folder=folder)

    def capture(self, name: str) -> str:
        return self.run(self.program, "capture-pane", "-p", "-t", f"={name}:")

    def end(self, name: str) -> None:
        self.run(self.program, "kill-session", "-t", f"={name}")

    def attach(self, name: str) -> closing[Client]:
        return self.client("attach", "-t", f"={name}")

    def overview(self) -> closing[Client]:
        return self.attach("pane-0")

    def server(self) -> int:
        return int(self.run(self.program, "display-message", "-p", "#{pid}"))

    def close(self) -> None:
        self.run(self.program, "kill-server")


@dataclass
class Bench:
    kitchen: str
    tmux: str
    streams: Path
    rounds: int
    idle_seconds: float
    soak_minutes: float

    @contextmanager
    def fresh(self, kind: type[Side]) -> Iterator[Side]:
        program = self.kitchen if kind is Kitchen else self.tmux
        with tempfile.TemporaryDirectory() as home, closing(kind(program, Path(home))) as side:
            yield side

    def stream(self, name: str) -> str:
        return shlex.quote(str(self.streams / f"{name}.bin"))

    def in_turn(self, measure: Callable[[Side], T], rounds: int) -> tuple[list[T], list[T]]:
        """Kitchen's results and tmux's, each from a fresh server."""
        ours: list[T] = []
        theirs: list[T] = []
        for _ in range(rounds):
            for kind, results in ((Kitchen, ours), (Tmux, theirs)):
                with self.fresh(kind) as side:
                    results.append(measure(side))
        return ours, theirs


def own_cpu(pid: int) -> float:
    """Seconds on all of a process's threads, from the clock that clock_getcpuclockid names."""
    return time.clock_gettime(~pid << 3 | 2)


def family_cpu(*roots: int) -> float:
    """With every descendant, running or ended."""
    children: dict[int, list[int]] = {}
    reaped: dict[int, float] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        pid = int(stat.parent.name)
        children.setdefault(int(fields[1]), []).append(pid)
        reaped[pid] = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    family = set(roots)
    while more := {child for pid in family for child in children.get(pid, [])} - family:
        family |= more
    return sum(own_cpu(pid) + reaped[pid] for pid in family)


def megabytes(*pids: int, kind: str = "Rss") -> float:
    """In Rss a page that two of them share counts twice; in Pss it is divided between them."""
    reports = [Path(f"/proc/{pid}/smaps_rollup").read_text().split() for pid in pids]
    return sum(int(words[words.index(f"{kind}:") + 1]) for words in reports) * 1024 / 1e6


def row(what: str, ours: float, theirs: float, digits: int = 2) -> None:
    ratio = f"{ours / theirs:8.2f}" if theirs else ""
    print(f"{what:<48}{ours:10.{digits}f}{theirs:10.{digits}f}{ratio}", flush=True)


def show(stream: str) -> Callable[[Side], tuple[float, float]]:
    """CPU and wall seconds, from the key that starts a stream until its end is on the terminal."""

    def measure(side: Side) -> tuple[float, float]:
        end = rf"printf '\033[?1049l\033[m\r\n{FINISHED}'"
        side.open("it", f"stty -opost -echo; echo {READY}; read go; cat {stream}; {end}; exec cat")
        with side.attach("it") as client:
            client.wait_for(READY)
            pids = side.server(), client.process.pid
            cpu, started = sum(map(own_cpu, pids)), time.perf_counter()
            client.press("\r")
            client.wait_for(FINISHED)
            return sum(map(own_cpu, pids)) - cpu, time.perf_counter() - started

    return measure


def throughput(bench: Bench) -> None:
    ratios = []
    for name in streams.STREAMS:
        sides = bench.in_turn(show(bench.stream(name)), bench.rounds)
        ours, theirs = (statistics.median(cpu for cpu, _ in side) for side in sides)
        row(f"{name}: CPU seconds", ours, theirs)
        ratios.append(ours / theirs)
        ours, theirs = (statistics.median(wall for _, wall in side) for side in sides)
        row(f"{name}: wall seconds", ours, theirs)
    print(f"{'CPU, geometric mean of the ratios':<68}{statistics.geometric_mean(ratios):8.2f}")


def latency(bench: Bench) -> None:
    def measure(side: Side) -> list[float]:
        side.open("typed", f"stty raw -echo; {QUIET}")
        with side.attach("typed") as client:
            client.wait_for(READY)
            for index in range(8):
                flood = f"stty -opost; while cat {bench.stream('plain')}; do :; done"
                side.open(f"flood-{index}", flood)
            client.drain(1)
            waits, rng = [], random.Random(1)
            for _ in range(500):
                client.drain(rng.uniform(0.005, 0.025))
                pressed = time.perf_counter()
                client.press("*")
                client.wait_for("*")
                waits.append((time.perf_counter() - pressed) * 1000)
            return waits

    sides = bench.in_turn(measure, bench.rounds)
    ours, theirs = (
        statistics.quantiles([wait for waits in side for wait in waits], n=100) for side in sides
    )
    for percentile in (50, 90, 99):
        what = f"key to echo beside 8 floods: p{percentile}, ms"
        row(what, ours[percentile - 1], theirs[percentile - 1])


def fill_the_line(side: Side) -> None:
    """26 quiet panes, in 26 of 30 worktrees."""
    for index in range(30):
        worktree = side.home / f"worktree-{index}"
        side.git("worktree", "add", str(worktree))
        if index < 26:
            side.open(f"pane-{index}", QUIET, worktree)


def idle(bench: Bench) -> None:
    def measure(side: Side) -> tuple[float, int]:
        fill_the_line(side)
        with side.overview() as client:
            client.wait_for(READY)
            client.drain(10)
            pids = side.server(), client.process.pid
            before = family_cpu(*pids)
            drawn = client.drain(bench.idle_seconds)
            return (family_cpu(*pids) - before) / bench.idle_seconds * 100, drawn

    [ours], [theirs] = bench.in_turn(measure, 1)
    row("idle on 26 panes and 30 worktrees: % of a core", ours[0], theirs[0], 4)
    row("idle: bytes drawn", ours[1], theirs[1], 0)


def first_frame(bench: Bench) -> None:
    def wait(side: Side) -> float:
        with side.overview() as client:
            client.wait_for(READY)
            waited = (time.perf_counter() - client.started) * 1000
            client.drain(0.2)
        return waited

    with bench.fresh(Kitchen) as kitchen, bench.fresh(Tmux) as tmux:
        fill_the_line(kitchen)
        fill_the_line(tmux)
        # Turn and turn about, since the machine's speed drifts by more than the difference.
        ours, theirs = zip(*((wait(kitchen), wait(tmux)) for _ in range(51)), strict=True)
    row("first frame: median, ms", statistics.median(ours), statistics.median(theirs), 1)
    row("first frame: slowest of 51, ms", max(ours), max(theirs), 1)


def memory(bench: Bench) -> None:
    """As PSS."""

    def compare(what: str, count: int, script: str) -> None:
        def measure(side: Side) -> dict[str, float]:
            names = [f"pane-{index}" for index in range(count)]
            for name in names:
                side.open(name, script)
            while not all(READY in side.capture(name) for name in names):
                time.sleep(0.2)
            time.sleep(2)
            alone = megabytes(side.server(), kind="Pss")
            data = megabytes(side.server(), kind="Pss_Anon")
            with side.overview() as client:
                client.wait_for(READY)
                client.drain(2)
                both = megabytes(side.server(), client.process.pid, kind="Pss")
            return {"server": alone, "its data": data, "with a client": both}

        [ours], [theirs] = bench.in_turn(measure, 1)
        for kind in ours:
            row(f"{what}: {kind}, MB", ours[kind], theirs[kind], 1)

    compare("4 fresh panes", 4, QUIET)
    for name in ("plain", "sgr", "unicode"):
        script = f"stty -opost; head -n {HISTORY + ROWS} {bench.stream(name)}; {QUIET}"
        compare(f"20 panes of {name}", 20, script)


def soak(bench: Bench) -> None:
    """20 panes keep printing, and every few seconds one more is opened, shown and closed."""
    pieces = [f"head -n 100 {bench.stream(name)}" for name in ("plain", "sgr", "unicode")]
    busy = f"stty -opost; while :; do {'; sleep 1; '.join(pieces)}; sleep 1; done"
    visitor = f"stty -opost; head -n 2000 {bench.stream('sgr')}; {QUIET}"
    with ExitStack() as stack:
        sides = [stack.enter_context(bench.fresh(kind)) for kind in (Kitchen, Tmux)]
        for side in sides:
            for index in range(20):
                side.open(f"pane-{index}", busy)
        clients = [stack.enter_context(side.overview()) for side in sides]
        started = time.monotonic()
        for tenth in range(1, 11):
            while time.monotonic() - started < bench.soak_minutes * 6 * tenth:
                for side in sides:
                    side.open("visitor", visitor)
                    with side.attach("visitor") as guest:
                        guest.wait_for(READY)
                    side.end("visitor")
                for client in clients * 100:
                    client.drain(0.02)
            ours, theirs = (
                megabytes(side.server(), client.process.pid)
                for side, client in zip(sides, clients, strict=True)
            )
            row(f"soak, minute {bench.soak_minutes * tenth / 10:g}: MB", ours, theirs, 1)


PARTS = {part.__name__: part for part in (throughput, latency, idle, first_frame, memory, soak)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kitchen", type=os.path.abspath, required=True)
    parser.add_argument("--tmux", type=os.path.abspath, default=shutil.which("tmux"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--idle-seconds", type=float, default=60)
    parser.add_argument("--soak-minutes", type=float, default=20)
    args = parser.parse_args()
    if not args.tmux:
        parser.error("tmux is not on PATH; install it, or give --tmux")
    with tempfile.TemporaryDirectory() as made:
        folder = Path(made)
        streams.write_all(folder, 20_000_000)
        bench = Bench(
            args.kitchen, args.tmux, folder, args.rounds, args.idle_seconds, args.soak_minutes
        )
        peer = subprocess.check_output([args.tmux, "-V"], text=True).strip()
        print(f"{'':<48}{'kitchen':>10}{peer:>10}{'ratio':>8}")
        for name in args.only:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
