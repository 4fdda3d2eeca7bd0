#!/usr/bin/env python3
"""Times whole runs whose agents and checks do next to nothing, which leaves kitchen's own work.

Usage: benches/overhead.py target/release/kitchen [--items 20 200]

The peer is a shell loop that makes the same commits in a worktree each, and squashes them: the
least that a person's own script could do, with no checks on fresh checkouts and nothing stored.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

WORKER = 'echo done > "$KITCHEN_ITEM.txt" && git add . && git commit -qm Work'
REVIEWER = """echo '{"verdict": "pass"}' > "$KITCHEN_RESULT_FILE\""""
LOOP = f"""
set -e
for KITCHEN_ITEM; do
    git worktree add -q -b "$KITCHEN_ITEM" ../work
    (cd ../work && {WORKER})
    git merge -q --squash "$KITCHEN_ITEM" && git commit -qm Land
    git worktree remove ../work && git branch -qD "$KITCHEN_ITEM"
done
"""


class Bench:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.repo = root / "app"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(root), "KITCHEN_HOME": str(root)}
        (root / ".gitconfig").write_text("[user]\nname = A\nemail = a@example.com\n")
        roles = {"mechanical": WORKER, "builder": WORKER, "reviewer": REVIEWER}
        (root / "config.toml").write_text(
            "".join(
                f'[roles.{role}]\nagent = "command"\ncommand = {json.dumps(["sh", "-c", script])}\n'
                for role, script in roles.items()
            )
        )
        (self.repo / ".claude").mkdir(parents=True)
        (self.repo / ".claude/director.json").write_text('{"checks": {"SUITE": "true"}}')
        for command in ["init -q", "add .", "commit -qm Start"]:
            self.run("git", *command.split())

    def run(self, *command: str) -> str:
        return subprocess.check_output(
            command, cwd=self.repo, env=self.env, text=True, stderr=subprocess.DEVNULL
        )

    def time(self, *command: str) -> float:
        start = time.perf_counter()
        self.run(*command)
        return time.perf_counter() - start

    def expect_commits(self, items: int) -> None:
        landed = int(self.run("git", "rev-list", "--count", "HEAD")) - 1
        if landed != items:
            raise SystemExit(f"{landed} of {items} items landed")


def with_kitchen(bench: Bench, kitchen: str, names: list[str]) -> tuple[float, float]:
    """Seconds until every item is ready, the server's start included, and then to merge them."""
    items = [
        {
            "id": name,
            "tier": "haiku",
            "instructions": f"Write {name}.txt",
            "files": [f"{name}.txt"],
            "check": "SUITE",
            "accept_cmd": f"test -f {name}.txt",
        }
        for name in names
    ]
    plan = bench.root / "plan.json"
    plan.write_text(json.dumps({"items": items}))
    try:
        ready = bench.time(kitchen, "run", "--plan", str(plan), "--yes")
        cards = json.loads(bench.run(kitchen, "approvals", "--json"))
        merged = sum(bench.time(kitchen, "approve", str(card["id"])) for card in cards)
    finally:
        bench.run(kitchen, "server", "stop")
    bench.expect_commits(len(names))
    return ready, merged


def with_loop(bench: Bench, names: list[str]) -> float:
    seconds = bench.time("sh", "-c", LOOP, "loop", *names)
    bench.expect_commits(len(names))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kitchen", type=Path, help="a release build")
    parser.add_argument("--items", type=int, nargs="+", default=[20, 100, 200])
    arguments = parser.parse_args()
    print(f"{'seconds an item':16}{'to ready':>12}{'to merge':>12}{'shell loop':>12}")
    for count in arguments.items:
        names = [f"item-{number}" for number in range(count)]
        with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
            times = (
                *with_kitchen(Bench(Path(ours)), str(arguments.kitchen.resolve()), names),
                with_loop(Bench(Path(theirs)), names),
            )
        print(f"{f'{count} items':16}" + "".join(f"{each / count:12.3f}" for each in times))


if __name__ == "__main__":
    main()
