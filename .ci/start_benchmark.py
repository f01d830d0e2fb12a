"""Stand in for `python` before a benchmark: import it and parse its options, but run nothing."""

import argparse
import importlib
import runpy
import sys

sys.path.insert(0, ".")
target, *options = sys.argv[2:] if sys.argv[1] == "-m" else sys.argv[1:]
name = target.removesuffix(".py").replace("/", ".")
module = importlib.import_module(name)
if hasattr(module, "__path__"):
    module = importlib.import_module(f"{name}.__main__")

parse = argparse.ArgumentParser.parse_args


def parse_and_stop(parser: argparse.ArgumentParser, *_: object) -> None:
    parse(parser, options)
    sys.exit()


if hasattr(module, "argparse"):
    argparse.ArgumentParser.parse_args = parse_and_stop
    runpy.run_module(module.__name__, run_name="__main__")
