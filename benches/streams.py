"""Seeded terminal output for `panes.py`. Lines end in CR LF, as an emulator receives them."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

COLUMNS = 120
ROWS = 40
CSI = "\x1b["
RESET = f"{CSI}0m"
ENTER_ALTERNATE_SCREEN = f"{CSI}?1049h"
LEAVE_ALTERNATE_SCREEN = f"{CSI}?1049l"

WORDS = (
    "agent", "branch", "buffer", "cache", "commit", "config", "daemon", "engine",
    "event", "frame", "index", "ledger", "merge", "module", "pane", "parser",
    "phase", "queue", "render", "review", "schema", "socket", "stream", "worktree",
)  # fmt: skip
CJK_WORDS = (
    "構築", "完了", "警告", "作業ツリー", "テスト", "编译",
    "成功", "错误", "分支", "빌드", "완료", "테스트",
)  # fmt: skip
EMOJI = (
    "\U0001f680",  # rocket
    "\U0001f373",  # cooking
    "\u2705",  # check mark button
    "\u26a0\ufe0f",  # narrow base with a variation selector
    "\U0001f44d\U0001f3fd",  # skin tone modifier
    "\U0001f469\u200d\U0001f373",  # ZWJ sequence
    "\U0001f1ef\U0001f1f5",  # flag
)
COMBINING_WORDS = ("cafe\u0301", "nai\u0308ve", "pin\u0303a")


def plain(rng: random.Random) -> Iterator[str]:
    """Yield build log lines; one in twenty is wider than the screen."""
    while True:
        crate = "-".join(rng.choices(WORDS, k=2))
        path = "/".join(rng.choices(WORDS, k=3))
        roll = rng.random()
        if roll < 0.45:
            version = f"{rng.randrange(3)}.{rng.randrange(30)}.{rng.randrange(10)}"
            yield f"   Compiling {crate} v{version} (crates/{path})\r\n"
        elif roll < 0.95:
            case = "_".join(rng.choices(WORDS, k=rng.randint(3, 9)))
            yield f"test {path.replace('/', '::')}::{case} ... ok\r\n"
        else:
            message = " ".join(rng.choices(WORDS, k=rng.randint(20, 40)))
            yield f"warning: src/{path}.rs:{rng.randrange(1, 900)}: {message}\r\n"


def random_style(rng: random.Random) -> str:
    """Return an SGR sequence in 16 colours, 256 colours or 24-bit colour."""
    depth = rng.randrange(3)
    if depth == 0:
        return f"{CSI}{rng.choice((0, 1, 3, 4))};{rng.randint(30, 37)}m"
    if depth == 1:
        return f"{CSI}38;5;{rng.randrange(256)};48;5;{rng.randrange(256)}m"
    red, green, blue = rng.randbytes(3)
    return f"{CSI}38;2;{red};{green};{blue}m"


def styled_words(rng: random.Random, count: int) -> str:
    """Return `count` words, each in its own style, followed by a reset."""
    words = rng.choices(WORDS, k=count)
    return " ".join(random_style(rng) + word for word in words) + RESET


def sgr(rng: random.Random) -> Iterator[str]:
    """Yield lines that change style at every word."""
    while True:
        yield styled_words(rng, rng.randint(6, 13)) + "\r\n"


def redraw(rng: random.Random) -> Iterator[str]:
    """Yield frames that repaint every row in place, without scrolling."""
    yield ENTER_ALTERNATE_SCREEN
    while True:
        rows = []
        for row in range(1, ROWS + 1):
            text = " ".join(rng.choices(WORDS, k=rng.randint(5, 10)))
            rows.append(
                f"{CSI}{row};1H{random_style(rng)}{text}{RESET}{CSI}K"
                f"{CSI}{row};{COLUMNS - 20}H{styled_words(rng, 2)}"
            )
        yield f"{CSI}?25l{''.join(rows)}{CSI}?25h"


def unicode(rng: random.Random) -> Iterator[str]:
    """Yield lines of wide, joined and combining characters mixed with ASCII."""
    vocabulary = [*CJK_WORDS * 3, *EMOJI * 2, *COMBINING_WORDS, *WORDS[:8]]
    while True:
        yield " ".join(rng.choices(vocabulary, k=rng.randint(8, 24))) + "\r\n"


STREAMS: dict[str, Callable[[random.Random], Iterator[str]]] = {
    "plain": plain,
    "sgr": sgr,
    "redraw": redraw,
    "unicode": unicode,
}


def build_stream(name: str, size: int, seed: int) -> bytearray:
    """Return at least `size` bytes of the stream, ending on the primary screen."""
    data = bytearray()
    for piece in STREAMS[name](random.Random(f"{seed}:{name}")):
        data += piece.encode()
        if len(data) >= size:
            break
    if data.startswith(ENTER_ALTERNATE_SCREEN.encode()):
        data += LEAVE_ALTERNATE_SCREEN.encode()
    return data


def write_all(folder: Path, size: int) -> None:
    """Writes each stream to NAME.bin."""
    for name in STREAMS:
        (folder / f"{name}.bin").write_bytes(build_stream(name, size, seed=1))
