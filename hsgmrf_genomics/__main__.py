"""`python -m hsgmrf_genomics` is the `hsgmrf` command."""

from hsgmrf_genomics.cli import main

raise SystemExit(main())
