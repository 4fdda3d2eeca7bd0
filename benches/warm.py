#!/usr/bin/env python3
"""Times a repository's second run of three one-line items, for each build of kitchen that is named.

Usage: benches/warm.py REPOSITORY --check 'cargo check' --files A B C -- NEW_KITCHEN OLD_KITCHEN

Each worker adds a comment to its file and runs the check, as a real one would. It also says for how
much of that time some check was running, which kitchen cannot shorten once the check is warm.
"""

import argparse
import itertools
import shlex
import time
from pathlib import Path

from scripted import Item, Stopwatch, item, user


def one_liners(files: list[str], run: int) -> list[Item]:
    return [
        item(f"line-{run}-{n}", files=[file], accept_cmd=f"grep -q line-{run}-{n} {file}")
        for n, file in enumerate(files)
    ]


def timed(check: str, log: Path) -> str:
    def note(step: int) -> str:
        return f"echo $(date +%s.%N) {step} >> {shlex.quote(str(log))}"

    return f"({note(1)}; {check}; code=$?; {note(-1)}; exit $code)"


def checking(log: Path, since: float) -> tuple[int, float]:
    """How many checks began, and the seconds in which at least one ran."""
    steps = sorted(
        (float(at), int(step)) for at, step in map(str.split, log.read_text().splitlines())
    )
    steps = [(at, step) for at, step in steps if at >= since]
    running, seconds = 0, 0.0
    for (at, step), (then, _) in itertools.pairwise(steps):
        running += step
        seconds += then - at if running else 0
    return len(steps) // 2, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--check", required=True)
    parser.add_argument("--setup")
    parser.add_argument("--files", nargs=3, required=True, help="in which // starts a comment")
    parser.add_argument("kitchens", type=Path, nargs="+")
    arguments = parser.parse_args()
    cases = "".join(f"*-{n}) file={file} ;; " for n, file in enumerate(arguments.files))
    for kitchen in arguments.kitchens:
        with user(kitchen) as someone:
            someone.clone(arguments.repository, "FETCH_HEAD")
            setup = {"setup": arguments.setup} if arguments.setup else {}
            log = someone.root / "checks.log"
            check = timed(arguments.check, log)
            someone.set_up(check, **setup)
            someone.hire(f"""case $KITCHEN_ITEM in {cases}esac
                echo "// $KITCHEN_ITEM" >> $file && {check} && git commit -qam Work""")
            someone.cook(one_liners(arguments.files[:1], 1))
            someone.approve_each()
            since = time.time()
            with Stopwatch() as second:
                someone.cook(one_liners(arguments.files, 2))
            count, seconds = checking(log, since)
            print(f"{kitchen}: {second.seconds:.1f} s, of which {seconds:.1f} s in {count} checks")


if __name__ == "__main__":
    main()
