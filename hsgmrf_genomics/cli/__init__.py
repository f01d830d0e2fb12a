"""The `hsgmrf` command: its parser, which follows from `options`, and its exit status."""

import argparse
import gc
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NoReturn

from hsgmrf_genomics.cli import commands
from hsgmrf_genomics.errors import ConvergenceWarning, InputError, KeptResultsWarning
from hsgmrf_genomics.garbage import collecting_rarely
from hsgmrf_genomics.options import (
    ExpressionOptions,
    Option,
    Options,
    QTLOptions,
    SpectraOptions,
    TableOptions,
    declared,
)
from hsgmrf_genomics.spelling import called_from

# The shell uses every core and shows progress, as a library should not.
_SHELL_DEFAULTS = {"jobs": -1, "verbose": True}
_COMMON = {each.name for each in declared(Options)}
_FAILED, _BAD_COMMAND_LINE, _INTERRUPTED = 1, 2, 130


@called_from("shell")
def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    parser = _parser()
    options = vars(parser.parse_args(argv))
    if (run := options.pop("run", None)) is None:
        parser.exit(_BAD_COMMAND_LINE, parser.format_help())
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            # Every result says for itself whether it converged.
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.simplefilter("always", KeptResultsWarning)
            is_analysis = run not in (commands.predict, commands.report, commands.dataset)
            with commands.output_folder(options) if is_analysis else nullcontext():
                run(**options)
    except InputError as error:
        _complain("error", error)
        return _FAILED
    except OSError as error:
        _complain("error", f"{error.filename}: {error.strerror}." if error.filename else error)
        return _FAILED
    except KeyboardInterrupt:
        print("hsgmrf: interrupted.", file=sys.stderr)
        return _INTERRUPTED
    return 0


def program() -> NoReturn:
    """`main` in its own process."""
    with collecting_rarely():
        status = main()
        gc.freeze()  # or the exit would search every object of every library
    sys.exit(status)


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("hsgmrf", version("hsgmrf-genomics"))
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hsgmrf",
        description="Find QTL regions, bands and gene modules with the horseshoe GMRF model.",
        epilog="Start with: hsgmrf demo",
    )
    parser.add_argument(
        "--version",
        action=_ShowVersion,
        nargs=0,
        default=argparse.SUPPRESS,
        help="show the version and exit",
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(run: Callable[..., None]) -> argparse.ArgumentParser:
        # An option that is not given is not passed on, so each default is the library's own.
        subparser = subparsers.add_parser(
            run.__name__,
            help=run.__doc__,
            description=run.__doc__,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        subparser.set_defaults(run=run)
        return subparser

    _add_options(
        demo := command(commands.demo), (o for o in declared(QTLOptions) if o.name in _COMMON)
    )
    demo.set_defaults(seed=1)
    _add_qtl_arguments(command(commands.qtl))
    layout = "spectra in rows or in columns, named by wavelength; also RData or RDS"
    _add_analysis(command(commands.spectra), "table", layout, SpectraOptions)
    layout = ".h5ad, RData, RDS, or a table either way round"
    _add_analysis(command(commands.expression), "matrix", layout, ExpressionOptions)
    layout = "a row for each sample and a column for each predictor"
    _add_analysis(fit := command(commands.fit), "table", layout, TableOptions)
    fit.add_argument(
        "--edges", required=True, metavar="FILE", help="pairs of columns, with signs and weights"
    )
    _add_predict_arguments(command(commands.predict))
    add = command(commands.report).add_argument
    add("folder", type=Path, metavar="FOLDER", help="one trait's folder, such as DIR/<trait>")
    add("--plots", metavar="png,svg,pdf", help="formats in which its plots are saved too")
    command(commands.dataset).add_argument(
        "name", nargs="?", metavar="NAME", help="such as tecator; leave it out to list them all"
    )
    return parser


def _add_analysis(
    parser: argparse.ArgumentParser, source: str, layout: str, kind: type[Options]
) -> None:
    parser.add_argument(source, metavar=source.upper(), help=layout)
    parser.add_argument("--trait", required=True, metavar="NAME", help="the trait's column")
    _add_options(parser, declared(kind))


def _add_qtl_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "cross",
        metavar="CROSS",
        help="R/qtl, R/qtl2, MapMaker, OneMap, JoinMap, GeneNetwork, PLINK, VCF, HapMap, BIMBAM, "
        "a table of genotypes, or a cross or probabilities saved by R",
    )
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add(
        "--trait",
        action="append",
        dest="traits",
        metavar="NAME",
        help="the trait's column; repeat it for several, each written to DIR/<trait>/",
    )
    add(
        "--all-traits",
        action="store_const",
        const=None,
        dest="traits",
        help="map every trait of numbers or of two words, each written to DIR/<trait>/",
    )
    parser.add_argument(
        "--joint",
        action="store_true",
        help="fit the traits in one model, in which a QTL has one position; results go to DIR",
    )
    parser.add_argument(
        "--reports",
        action=argparse.BooleanOptionalAction,
        help="write each trait's report, coefficients and genes (default: for up to 20 traits)",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="map the traits on a Dask cluster")
    _add_options(parser, declared(QTLOptions))


def _add_predict_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("fit", type=Path, metavar="FIT", help="a fit.nc, or the folder of results that holds it")
    add("table", type=Path, metavar="TABLE", help="new samples, not preprocessed, or genotypes")
    add("--pheno", dest="covariates", type=Path, metavar="FILE", help="phenotypes of genotypes")
    add("--out", type=Path, metavar="FILE", help="the CSV file to write (default: print it)")
    add("--level", type=float, metavar="P", help="probability of each interval (default: 0.95)")


def _add_options(parser: argparse.ArgumentParser, options: Iterable[Option]) -> None:
    own, common = map(parser.add_argument_group, ("this analysis", "every analysis"))
    common.add_argument(
        "--out", type=Path, metavar="DIR", help="folder for the results (default: only print them)"
    )
    for each in options:
        if each.metavar or each.is_switch:
            group = common if each.name in _COMMON else own
            group.add_argument(f"--{each.flag}", dest=each.name, **_how_to_parse(each))
    parser.set_defaults(**_SHELL_DEFAULTS)


def _how_to_parse(option: Option) -> dict[str, Any]:
    text = option.help.replace("%", "%%")
    if option.turns_off:
        return {"action": "store_false", "help": f"do not {text}"}
    if option.is_switch:
        action = argparse.BooleanOptionalAction if option.default is None else "store_true"
        return {"action": action, "help": text}
    if (default := _SHELL_DEFAULTS.get(option.name, option.default)) not in (None, ()):
        text += f" (default: {default})"
    number = next((kind for kind in (int, float) if option.type in (kind, kind | None)), str)
    parse = _comma_separated if option.is_list else number
    return {"type": parse, "metavar": option.metavar, "help": text}


def _comma_separated(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    if isinstance(message, KeptResultsWarning):
        print(message, end="\n\n", flush=True)
    else:
        _complain("warning", message)


def _complain(kind: str, message: object) -> None:
    print(f"hsgmrf: {kind}:", *str(message).splitlines(), file=sys.stderr)
