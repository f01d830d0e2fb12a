"""`python -m hsgmrf_genomics` is the `hsgmrf` command."""

from hsgmrf_genomics.cli import program

program()
