"""Times each loop under each tool against a bare twin. docs/performance.md gives the method."""

import argparse
import collections
import dataclasses
import json
import os
import random
import statistics
import sys
import time

import usage
from figures import print_table, with_interval
from loops import LOOPS, Work

from tools import BARE, TOOLS, Setup, reason_to_skip, suits

FEWEST_TURNS = 4


@dataclasses.dataclass
class Trial:
    cpu_ratio: float
    wall_ratio: float
    bare_seconds_per_unit: float
    tool_core_share: float
    tool_bytes: int


def take_turns(runners, seconds):
    """Each runner's work. The order is random, so that no rhythm of the machine favours one."""
    totals = dict.fromkeys(runners, Work())
    end, turns = time.monotonic() + seconds, 0
    while time.monotonic() < end or turns < FEWEST_TURNS:
        for runner in random.sample(runners, len(runners)):
            totals[runner] += runner.run_slice()
        turns += 1
    return totals.values()


def run_trial(bare, setup, seconds):
    start, spent = time.monotonic(), usage.cpu_seconds(setup.helpers)
    without, under = take_turns([bare, setup.runner], seconds)
    setup.check()
    share = (usage.cpu_seconds(setup.helpers) - spent) / (time.monotonic() - start)
    inside = usage.anonymous_bytes(setup.runner.pid) - usage.anonymous_bytes(bare.pid)
    # Sums, since a median of slices would hide a cost that comes only now and then.
    return Trial(
        cpu_ratio=(under.cpu / under.units) / (without.cpu / without.units),
        wall_ratio=(under.wall / under.units) / (without.wall / without.units),
        bare_seconds_per_unit=without.cpu / without.units,
        tool_core_share=share,
        tool_bytes=usage.memory_bytes(setup.helpers) + max(inside, 0),
    )


def run_round(loop, tools, seconds):
    """All processes are new in each round, since an address layout can be worth a per cent."""
    with Setup(loop, BARE) as bare:
        for tool in random.sample(tools, len(tools)):
            with Setup(loop, tool) as setup:
                yield tool, run_trial(bare.runner, setup, seconds)
                for warning in setup.warnings():
                    say(f"{tool.title}, {loop.title}: {warning}")


def keep(record, loop, tool, trial):
    """At once, so that a run that is cut short still leaves its trials."""
    facts = {"loop": loop.title, "tool": tool.title, "load": os.getloadavg()[0]}
    print(json.dumps(facts | dataclasses.asdict(trial)), file=record, flush=True)


def measure(loops, tools, seconds, record):
    trials = collections.defaultdict(list)
    rounds, start = max(tool.rounds for tool in tools), time.monotonic()
    for number in range(rounds):
        # A tool with fewer rounds has them spread over the whole run.
        due = [tool for tool in tools if number * tool.rounds % rounds < tool.rounds]
        for loop in loops:
            for tool, trial in run_round(loop, [t for t in due if suits(t, loop)], seconds):
                trials[loop, tool].append(trial)
                keep(record, loop, tool, trial)
        say(f"round {number + 1} of {rounds} done at {time.monotonic() - start:.0f} s")
    return trials


def own_use(trials):
    share = statistics.median(trial.tool_core_share for trial in trials)
    size = statistics.median(trial.tool_bytes for trial in trials)
    return f"{share:.1%}, {size / usage.MB:.0f} MB"


TABLES = {
    "Slowdown by CPU time": lambda trials: with_interval([t.cpu_ratio for t in trials], "x"),
    "Slowdown by wall time": lambda trials: with_interval([t.wall_ratio for t in trials], "x"),
    "The tool's own share of a core, and its memory": own_use,
}


def print_results(loops, tools, trials):
    heads = ["Tool", "Rounds", *(loop.title for loop in loops)]
    for title, describe in TABLES.items():
        rows = [
            [tool.title, tool.rounds]
            + [describe(trials[loop, tool]) if suits(tool, loop) else "" for loop in loops]
            for tool in tools
        ]
        print_table(title, heads, rows)
    print()
    for loop in loops:
        if units := [t.bare_seconds_per_unit for tool in tools for t in trials[loop, tool]]:
            print(f"{loop.title}: a bare unit takes {statistics.median(units) * 1e6:.4g} us of CPU")


def say(text):
    print(text, file=sys.stderr, flush=True)


def count(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loops", nargs="+", choices=LOOPS, default=list(LOOPS))
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--rounds", type=count, help="for every tool, in place of its own number")
    parser.add_argument("--seconds", type=float, default=0.8, help="of slices in each trial")
    parser.add_argument(
        "--record", type=argparse.FileType("a"), default=os.devnull, help="gets a JSON line a trial"
    )
    return parser.parse_args()


def choose_tools(names, rounds):
    for name in names:
        if reason := reason_to_skip(name):
            say(f"skipping {name}: {reason}")
        else:
            yield dataclasses.replace(TOOLS[name], rounds=rounds or TOOLS[name].rounds)


def main():
    arguments = parse_arguments()
    loops = [LOOPS[name] for name in arguments.loops]
    if tools := list(choose_tools(arguments.tools, arguments.rounds)):
        print_results(loops, tools, measure(loops, tools, arguments.seconds, arguments.record))


if __name__ == "__main__":
    main()
