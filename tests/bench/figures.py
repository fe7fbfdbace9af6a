"""Medians with their spread, and Markdown tables of them."""

import math
import statistics

CONFIDENCE = 0.95


def median_interval(values):
    """A confidence interval by the sign test, which assumes no distribution.

    Fewer than six values can't give one, and get their range.
    """
    ordered, count = sorted(values), len(values)

    def coverage(dropped):
        return 1 - 2 * sum(math.comb(count, k) for k in range(dropped + 1)) / 2**count

    dropped = max((n for n in range(count // 2) if coverage(n) >= CONFIDENCE), default=0)
    return ordered[dropped], ordered[-1 - dropped]


def digits_for(value):
    return 3 if value < 1.2 else 2 if value < 10 else 1 if value < 100 else 0


def with_interval(values, unit):
    median = statistics.median(values)
    low, high = median_interval(values)
    digits = digits_for(median)
    return f"{median:.{digits}f}{unit} ({low:.{digits}f} to {high:.{digits}f})"


def spread(values, unit):
    return f"{statistics.median(values):.2f}{unit} ({min(values):.2f} to {max(values):.2f})"


def print_table(title, heads, rows):
    print(f"\n{title}\n")
    print("|", " | ".join(heads), "|")
    print("|" + "---|" * len(heads))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
