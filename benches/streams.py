"""Seeded terminal output for `panes.py`, made for a screen of 120x40."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

WORDS = [
    *("stock", "braise", "ladle", "skillet", "simmer", "pantry", "garnish", "service"),
    *("whisk", "reduce", "season", "brine", "platter", "mise", "colander", "roux"),
]
WIDE = ["厨房", "仕込み", "だし", "炒菜", "高汤", "주방", "양념", "盛り付け"]
JOINED = [
    *("\U0001f35c", "\U0001f525", "\u2764\ufe0f", "\U0001f44b\U0001f3fe"),
    *("\U0001f468\u200d\U0001f373", "\U0001f1ee\U0001f1f9", "saute\u0301", "cre\u0300me"),
]


def words(rng: random.Random, least: int, most: int) -> list[str]:
    return rng.choices(WORDS, k=rng.randint(least, most))


def coloured(rng: random.Random, text: str) -> str:
    red, green, blue = rng.randbytes(3)
    codes = [f"{red % 2};{31 + green % 7}", f"38;5;{red};48;5;{blue}", f"38;2;{red};{green};{blue}"]
    return f"\x1b[{rng.choice(codes)}m{text}"


def plain(rng: random.Random) -> Iterator[str]:
    """A log, in which one line in twenty wraps."""
    while True:
        yield " ".join(words(rng, 20, 40) if rng.random() < 0.05 else words(rng, 6, 13)) + "\r\n"


def sgr(rng: random.Random) -> Iterator[str]:
    """A new colour for every word."""
    while True:
        yield " ".join(coloured(rng, word) for word in words(rng, 6, 13)) + "\x1b[m\r\n"


def redraw(rng: random.Random) -> Iterator[str]:
    """A full-screen program that paints every row of every frame."""
    yield "\x1b[?1049h"
    while True:
        for row in range(1, 41):
            yield f"\x1b[{row}H{coloured(rng, ' '.join(words(rng, 5, 10)))}\x1b[m\x1b[K"
            yield f"\x1b[100G{' '.join(coloured(rng, word) for word in words(rng, 2, 2))}\x1b[m"


def unicode(rng: random.Random) -> Iterator[str]:
    """Wide letters, emoji sequences and combining marks."""
    vocabulary = WIDE * 4 + JOINED * 2 + WORDS[:8]
    while True:
        yield " ".join(rng.choices(vocabulary, k=rng.randint(8, 24))) + "\r\n"


KINDS: list[Callable[[random.Random], Iterator[str]]] = [plain, sgr, redraw, unicode]


def write_all(folder: Path, size: int) -> None:
    """Writes `size` bytes of each kind, or a line more, to KIND.bin."""
    for kind in KINDS:
        with (folder / f"{kind.__name__}.bin").open("wb") as file:
            pieces = kind(random.Random(1))
            while file.tell() < size:
                file.write(next(pieces).encode())
