"""How small and how large a fit may be, and the memory that it needs."""

from hsgmrf_genomics.errors import InputError

FEWEST_SAMPLES = 3
MOST_GIGABYTES = 16
USUAL_CHAINS = 4
# In one model: traits along a graph, traits without one, and traits times a locus's effects.
MOST_JOINT_TRAITS, MOST_UNLINKED_TRAITS, MOST_JOINT_EFFECTS = 2000, 40, 160
# A run that stops by itself thins its draws to this many a chain, and to fewer where they would
# take more than a gigabyte.
MOST_DRAWS, FEWEST_DRAWS = 1600, 800
LIBRARY_GIGABYTES = 0.5
# Numbers for each predictor: copies of each sample's value, and room for its name, its rows in
# tables, its polygenic effects and its candidate regions.
DATA_COPIES, PREDICTOR_ROOM = 5, 1000
# The numbers in a draw of one trait's QTL, if a locus has two effects.
QTL_DRAW_WIDTH = 300


def draws_that_fit(width: int, n_chains: int) -> int:
    return max(min(10**9 // (8 * n_chains * max(width, 1)), MOST_DRAWS), FEWEST_DRAWS)


def gigabytes(
    n: int,
    p: int,
    width: int,
    n_chains: int = USUAL_CHAINS,
    n_draws: int | None = None,
    kinship: bool = False,
) -> float:
    """The peak of a whole run, whose draws each have `width` numbers."""
    # Adding to the draws, and finding their regions, takes a second copy.
    draws = 2 * width * n_chains * (n_draws or draws_that_fit(width, n_chains))
    numbers = p * (DATA_COPIES * n + PREDICTOR_ROOM) + draws + 6 * kinship * n**2
    return LIBRARY_GIGABYTES + 8 * numbers / 1e9


def check_memory(needed: float, what: str, remedy: str) -> None:
    if needed > MOST_GIGABYTES:
        raise InputError(
            f"{what} would need about {needed:,.0f} GB, and the limit is {MOST_GIGABYTES} GB. "
            f"{remedy}"
        )


def check_size(
    n: int, p: int, width: int, n_chains: int, n_draws: int | None, kinship: bool = False
) -> None:
    needed = gigabytes(n, p, width, n_chains, n_draws, kinship)
    check_memory(
        needed, f"{n:,} samples by {p:,} predictors", "Use fewer predictors, or keep fewer draws."
    )
