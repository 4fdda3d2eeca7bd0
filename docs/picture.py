#!/usr/bin/env python3
"""Makes the README's picture: plays `kitchen demo` in tmux and draws one of its screens as SVG.

python3 docs/picture.py target/release/kitchen docs/dashboard.svg
"""

import argparse
import html
import itertools
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

COLUMNS, ROWS = 140, 34
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 19, 14
FONT = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
PATIENCE_SECONDS = 120

# The 16 colours that programs in panes ask for by number.
ANSI = ["#17181c", "#ee8a82", "#94c68c", "#e3c875", "#85b3dc", "#c9a0dc", "#80c8c0", "#d9d6cf"] * 2

# Frames are drawn as paths from the middle of their cell, so that they join in any font.
FRAME = {
    "─": "m-4.5 0h9",
    "│": "m0-9.5v19",
    "┃": "m-.5-9.5v19m1 0v-19",
    "╭": "m0 9.5v-5q0-4.5 4.5-4.5",
    "╮": "m0 9.5v-5q0-4.5-4.5-4.5",
    "╰": "m0-9.5v5q0 4.5 4.5 4.5",
    "╯": "m0-9.5v5q0 4.5-4.5 4.5",
}


@dataclass(frozen=True)
class Pen:
    ink: str = ANSI[7]
    paper: str = ANSI[0]
    bold: bool = False
    dim: bool = False
    underlined: bool = False


Row = list[tuple[str, Pen]]


def extended_colour(codes: Iterator[int]) -> str:
    if next(codes) == 2:
        return "#" + "".join(f"{next(codes):02x}" for _ in range(3))
    return ANSI[next(codes) % 16]


def restyle(pen: Pen, parameters: str) -> Pen:
    codes = (int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if code == 0:
            pen = Pen()
        elif code in (1, 2, 22):
            pen = replace(pen, bold=code == 1, dim=code == 2)
        elif code in (4, 24):
            pen = replace(pen, underlined=code == 4)
        elif code in (38, 39):
            pen = replace(pen, ink=extended_colour(codes) if code == 38 else Pen.ink)
        elif code in (48, 49):
            pen = replace(pen, paper=extended_colour(codes) if code == 48 else Pen.paper)
        elif code // 10 in (3, 9):
            pen = replace(pen, ink=ANSI[code % 10])
    return pen


def parse(capture: str) -> list[Row]:
    pen = Pen()
    rows: list[Row] = []
    for line in capture.splitlines():
        rows.append([])
        for parameters, letter in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if letter:
                rows[-1].append((letter, pen))
            else:
                pen = restyle(pen, parameters)
    return rows


def draw_run(text: str, pen: Pen, x: int, y: int) -> Iterator[str]:
    """Draws neighbouring cells of one pen. Each word is placed by itself, to keep the grid."""
    for word in re.finditer(r"[!-~]+|\S", text):
        left, width = x + word.start() * CELL_WIDTH, len(word[0]) * CELL_WIDTH
        if word[0] in FRAME:
            continue
        weight = ' font-weight="bold"' * pen.bold + ' opacity=".6"' * pen.dim
        line = ' text-decoration="underline"' * pen.underlined
        place = f'x="{left}" y="{y + 14}" textLength="{width}"'
        yield f'<text {place} fill="{pen.ink}"{weight}{line}>{html.escape(word[0])}</text>'
    strokes = "".join(
        f"M{x + (index + 0.5) * CELL_WIDTH} {y + CELL_HEIGHT / 2}{FRAME[letter]}"
        for index, letter in enumerate(text)
        if letter in FRAME
    )
    if strokes:
        yield f'<path d="{strokes}" fill="none" stroke="{pen.ink}" stroke-width="1.2"/>'


def to_svg(rows: list[Row]) -> str:
    width = max(map(len, rows)) * CELL_WIDTH + 2 * MARGIN
    height = len(rows) * CELL_HEIGHT + 2 * MARGIN
    paper = rows[-1][0][1].paper
    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
            f' font-family="{FONT}" font-size="15">'
        ),
        f'<rect width="{width}" height="{height}" rx="10" fill="{paper}"/>',
    ]
    for number, row in enumerate(rows):
        x, y = MARGIN, MARGIN + number * CELL_HEIGHT
        for pen, cells in itertools.groupby(row, key=lambda cell: cell[1]):
            text = "".join(letter for letter, _ in cells)
            if pen.paper != paper:
                size = f'width="{len(text) * CELL_WIDTH}" height="{CELL_HEIGHT}"'
                parts.append(f'<rect x="{x}" y="{y}" {size} fill="{pen.paper}"/>')
            parts.extend(draw_run(text, pen, x, y))
            x += len(text) * CELL_WIDTH
    return "\n".join([*parts, "</svg>\n"])


class Demo:
    """`kitchen demo` on a tmux server of its own."""

    def __init__(self, kitchen: Path, folder: str) -> None:
        self.socket = f"{folder}/tmux"
        self.env = {"PATH": os.environ["PATH"], "HOME": folder, "LANG": "C.UTF-8"}
        size = ["-x", str(COLUMNS), "-y", str(ROWS)]
        self.tmux("new-session", "-d", *size, "env", "COLORTERM=truecolor", str(kitchen), "demo")

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-S", self.socket, "-f", "/dev/null", *arguments]
        return subprocess.check_output(command, env=self.env, text=True)

    def until(self, holds: Callable[[str], bool]) -> list[Row]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            rows = parse(self.tmux("capture-pane", "-p", "-e", "-N"))
            screen = "\n".join("".join(letter for letter, _ in row) for row in rows)
            if holds(screen):
                return rows
            if time.monotonic() > deadline:
                raise SystemExit(f"the demo did not reach the expected screen:\n{screen}")
            time.sleep(0.1)

    def play(self) -> list[Row]:
        self.until(lambda screen: "a approvals" in screen)
        self.tmux("send-keys", "a")
        while "read on" in (screen := self.card()):
            self.tmux("send-keys", "y")
            self.until(lambda later: later != screen)
        self.tmux("send-keys", "y")
        return self.until(lambda screen: "│ merge " in screen and "haiku→sonnet" in screen)

    def card(self) -> str:
        rows = self.until(lambda screen: "n decline" in screen)
        return "\n".join("".join(letter for letter, _ in row) for row in rows)

    def close(self) -> None:
        """Detaches as a person would, so that the demo clears up after itself."""
        self.tmux("send-keys", "Escape")
        time.sleep(0.5)
        self.tmux("send-keys", "q")
        deadline = time.monotonic() + PATIENCE_SECONDS
        alive = ["tmux", "-S", self.socket, "has-session"]
        while subprocess.run(alive, capture_output=True, check=False).returncode == 0:
            if time.monotonic() > deadline:
                self.tmux("kill-server")
            time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kitchen", type=Path, help="the binary")
    parser.add_argument("picture", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        demo = Demo(arguments.kitchen.resolve(), folder)
        try:
            arguments.picture.write_text(to_svg(demo.play()), encoding="utf-8")
        finally:
            demo.close()


if __name__ == "__main__":
    main()
