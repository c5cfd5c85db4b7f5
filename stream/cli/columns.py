"""Plain aligned text, in which users' names stay just as they are."""

from collections.abc import Sequence


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def milliseconds(seconds: float, decimals: int = 1) -> str:
    return f"{seconds * 1000:.{decimals}f} ms"
