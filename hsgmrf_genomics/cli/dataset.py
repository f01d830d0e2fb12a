"""Print the path of a public data set to try, after downloading it if need be."""

import sys
from argparse import ArgumentParser


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="such as tecator; leave it out to list them all"
    )


def run(*, name: str | None = None) -> None:
    from hsgmrf_genomics.datasets import DATASETS, credit, fetch

    if name is None:
        print(*(f"{each}: {credit(each)}" for each in DATASETS), sep="\n")
        return
    # Only the path goes to stdout, so that "$(hsgmrf dataset NAME)" can stand for the file.
    print(fetch(name))
    print(credit(name), file=sys.stderr)
