#!/usr/bin/env python3
"""`kitchen usage` beside ccusage, on 100 MB and 1 GB of Claude Code transcripts.

    benches/usage.py --kitchen target/release/kitchen --ccusage CCUSAGE [TREE...]

A TREE is a folder with `projects/` and an `expected.json` of its true totals. Without one, four
are made up from a seed: both sizes with records as Claude Code writes them, 1 GB of bare records,
and 1 GB with subagents, thinking and images from `transcripts.py`. Each program gets an empty
environment and a home of its own, and every run of kitchen must give the true totals.
"""

import argparse
import fcntl
import json
import os
import pty
import random
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

KINDS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_creation_tokens": "cache_creation_input_tokens",
    "cache_read_tokens": "cache_read_input_tokens",
}
MODELS = ["claude-opus-5", "claude-sonnet-4-6", "claude-haiku-5-5"]
SOURCE = '    let row = rows.get("total").ok_or(Missing)?; // → "usage": {}\n' * 4000
# A repeat prints the table that was kept. The last step's has to be worked out.
STEPS = {"first scan": [], "repeat": [], "new table": ["--since", "2001-01-01"]}
ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(frozen=True)
class Shape:
    """What is logged beside the counts. ccusage's time doubles with it, and kitchen's does not."""

    line: dict[str, object] = field(default_factory=dict)
    message: dict[str, object] = field(default_factory=dict)
    usage: dict[str, object] = field(default_factory=dict)

    def record(self, session: str, at: float, kind: str, message: object, **more: object) -> bytes:
        line = {
            "cwd": f"/home/dev/app-{session[-1]}",
            "sessionId": session,
            "type": kind,
            "message": message,
            "uuid": f"{session}-{at}",
            "timestamp": datetime.fromtimestamp(at, UTC).strftime("%FT%T.000Z"),
            **more,
            **self.line,
        }
        return json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"

    def reply(self, session: str, at: float, model: str, counts: dict[str, int]) -> Iterator[bytes]:
        """A reply's two lines, of which only the second has its final count."""
        name, final = f"{session}-{at}", {**counts, **self.usage}
        for usage in ({**final, "output_tokens": 1}, final):
            content = [{"type": "text", "text": SOURCE[:400]}]
            message = {"id": name, "model": model, "content": content, "usage": usage}
            yield self.record(session, at, "assistant", message | self.message, requestId=name)


BARE = Shape()
REAL = Shape(
    line={
        "parentUuid": "00000000-0000-4000-8000-000000000000",
        "isSidechain": False,
        "userType": "external",
        "entrypoint": "cli",
        "version": "2.1.358",
        "gitBranch": "main",
    },
    message={"type": "message", "role": "assistant", "stop_reason": None, "stop_sequence": None},
    usage={
        "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
        "service_tier": "standard",
        "inference_geo": "",
        "iterations": [],
        "speed": "standard",
    },
)


def conversation(
    shape: Shape, session: str, rng: random.Random, totals: Counter[str]
) -> Iterator[bytes]:
    at, model, context = 1_788_000_000 + rng.randrange(90 * 86_400), rng.choice(MODELS), 15_000
    for step in range(1 + int(rng.expovariate(1 / 45))):
        at += rng.randint(2, 40)
        if step % 8 == 0:
            yield shape.record(session, at - 1, "user", {"role": "user", "content": "Carry on."})
        counts = [rng.randint(1, 9), rng.randint(20, 900), rng.randint(200, 3000), context]
        context = (context + counts[2]) % 190_000
        totals.update(dict(zip(KINDS, counts, strict=True)), replies=1)
        yield from shape.reply(session, at, model, dict(zip(KINDS.values(), counts, strict=True)))
        output = SOURCE[: int(rng.lognormvariate(7.5, 1.2))]
        result = {"role": "user", "content": [{"type": "tool_result", "content": output}]}
        yield shape.record(session, at + 1, "user", result, toolUseResult={"stdout": output})


def make_tree(tree: Path, shape: Shape, size: int) -> Path:
    """Conversations up to `size` bytes. One in ten starts with a copy of the one before."""
    rng, totals, log = random.Random(1), Counter[str](), b""
    while size > 0:
        session = f"{rng.getrandbits(128):032x}"
        copied = log if rng.random() < 0.1 else b""
        log = copied + b"".join(conversation(shape, session, rng, totals))
        path = tree / "projects" / f"-home-dev-app-{session[-1]}" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        size -= path.write_bytes(log)
    (tree / "expected.json").write_text(json.dumps(totals))
    return tree


def make_trees(folder: Path) -> list[Path]:
    kinds = {"small": (REAL, 10**8), "large": (REAL, 10**9), "bare": (BARE, 10**9)}
    generator, mixed = Path(__file__).with_name("transcripts.py"), folder / "mixed"
    argv = [sys.executable, str(generator), str(mixed), "--megabytes", "1000"]
    subprocess.run(argv, stdout=subprocess.DEVNULL, check=True)
    return [*(make_tree(folder / name, *kind) for name, kind in kinds.items()), mixed]


@dataclass
class Sample:
    wall: float
    cpu: float
    megabytes: float


def home_with(tree: Path, home: Path) -> dict[str, str]:
    home.mkdir()
    (home / ".claude").symlink_to(tree)
    return {"HOME": str(home), "PATH": os.environ["PATH"], "TZ": "UTC", "TERM": "xterm"}


def measure(argv: list[str], env: dict[str, str], expected: dict[str, object]) -> Sample:
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        child = subprocess.Popen(argv, env=env, cwd=env["HOME"], stdout=output)
        _, status, used = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        totals = json.load(output)["totals"] if status == 0 else {}
    if status != 0 or any(totals[key] != value for key, value in expected.items()):
        raise SystemExit(f"{argv[0]} gave {totals}, not {expected}")
    unit = 1 if os.uname().sysname == "Darwin" else 1024
    return Sample(wall, used.ru_utime + used.ru_stime, used.ru_maxrss * unit / 1e6)


def await_text(terminal: int, text: bytes) -> None:
    seen = b""
    while text not in ESCAPES.sub(b"", seen):
        if not select.select([terminal], [], [], 30)[0]:
            raise SystemExit(f"the dashboard never showed {text!r}")
        seen += os.read(terminal, 65536)


def dashboard_delays(kitchen: str, env: dict[str, str]) -> list[float]:
    """Seconds from appending a reply to the change of today's cost on the screen."""
    # Claude Code's other folder, so that the tree itself stays as it is.
    log = Path(env["HOME"], ".config/claude/projects/p/live.jsonl")
    log.parent.mkdir(parents=True)
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))
    child = subprocess.Popen(
        [kitchen], env=env, cwd=env["HOME"], stdin=theirs, stdout=theirs, start_new_session=True
    )
    delays = []
    try:
        await_text(ours, b"$0.00")
        for number in range(1, 6):
            time.sleep(1)
            # $111 each, so that all three digits are drawn again.
            usage = {"input_tokens": 0, "output_tokens": 4_440_000}
            started = time.perf_counter()
            with log.open("ab") as file:
                file.writelines(REAL.reply("live", time.time(), MODELS[0], usage))
            await_text(ours, str(111 * number).encode())
            delays.append(time.perf_counter() - started)
    finally:
        child.kill()
        child.wait()
        subprocess.run([kitchen, "server", "stop"], env=env, capture_output=True, check=False)
    return delays


def median(samples: list[Sample]) -> Sample:
    wall, cpu = (statistics.median(getattr(s, part) for s in samples) for part in ("wall", "cpu"))
    return Sample(wall, cpu, max(sample.megabytes for sample in samples))


def compare(tree: Path, kitchen: str, ccusage: str, rounds: int, scratch: Path) -> Sample:
    """Prints one tree's figures, and returns the first scan's times for each GB."""
    truth = json.loads((tree / "expected.json").read_text())
    expected = {key: truth[key] for key in [*KINDS, "replies"]}
    size = sum(log.stat().st_size for log in tree.glob("projects/**/*.jsonl"))
    peer = home_with(tree, scratch / "ccusage")
    samples: dict[str, list[Sample]] = {name: [] for name in ("ccusage", *STEPS)}
    for number in range(rounds):
        daily = [ccusage, "claude", "daily", "--offline", "--json"]
        samples["ccusage"].append(measure(daily, peer, {"outputTokens": truth["output_tokens"]}))
        env = home_with(tree, scratch / str(number))
        for name, flags in STEPS.items():
            samples[name].append(measure([kitchen, "usage", "--json", *flags], env, expected))
    print(f"\n{tree.name}: {size / 1e6:.0f} MB, {truth['replies']} replies, medians of {rounds}")
    base = median(samples["ccusage"])
    for name, found in samples.items():
        it = median(found)
        print(
            f"  {name:<10}  wall {it.wall:6.3f} s ({it.wall / base.wall:.3f})"
            f"  CPU {it.cpu:6.3f} s ({it.cpu / base.cpu:.3f})  peak {it.megabytes:4.0f} MB"
        )
    delays = dashboard_delays(kitchen, env)
    print(f"  a new reply on the dashboard: slowest of {len(delays)}, {max(delays):.2f} s")
    first = median(samples["first scan"])
    return Sample(first.wall * 1e9 / size, first.cpu * 1e9 / size, first.megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kitchen", type=os.path.abspath, required=True)
    parser.add_argument("--ccusage", type=os.path.abspath, required=True)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("trees", type=Path, nargs="*", metavar="TREE")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as made:
        trees = args.trees or make_trees(Path(made))
        # Writing the trees back would otherwise be timed with the first program to read them.
        os.sync()
        for tree in trees:
            with tempfile.TemporaryDirectory() as scratch:
                rate = compare(
                    tree.resolve(), args.kitchen, args.ccusage, args.rounds, Path(scratch)
                )
            print(f"  first scan for each GB: wall {rate.wall:.2f} s, CPU {rate.cpu:.2f} s")


if __name__ == "__main__":
    main()
