"""Rebuild the tables and figures of Denis and Tadesse. A rerun continues where the last stopped."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from .parts import PARTS, Plan
from .posteriors import LABELS
from .runner import Runner
from .tables import markdown

# Replicates of each simulated design, and splits of each real data set into folds.
SIZES = {"full": (50, 3), "quick": (2, 1)}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be 1 or more, not {text}")
    return int(text)


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.paper", description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="the folder for tables, figures and kept results")
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    add("--priors", nargs="*", choices=LABELS, default=list(LABELS), help="fit only these")
    add("--quick", action="store_true", help="short chains, 2 replicates, 1 split; in OUT/quick")
    add("--replicates", type=positive, help="of each simulated design (default 50)")
    add("--splits", type=positive, help="of each real data set into five folds (default 3)")
    add("--jobs", type=positive, default=1, help="fits to run at once")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    length, folder = ("quick", options.out / "quick") if options.quick else ("full", options.out)
    replicates, splits = SIZES[length]
    runner = Runner(folder, length, options.jobs, options.priors)
    plan = Plan(runner, options.replicates or replicates, options.splits or splits)
    folder.mkdir(parents=True, exist_ok=True)
    for part in options.parts:
        for name, output in PARTS[part](plan):
            if not isinstance(output, pd.DataFrame):
                output.savefig(folder / f"{name}.png", dpi=90)
            elif not output.empty:
                (folder / f"{name}.md").write_text(text := markdown(output), encoding="utf-8")
                print(f"{name}\n{text}", flush=True)


if __name__ == "__main__":
    main()
