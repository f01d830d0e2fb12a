"""Map many traits on one set of genotypes."""

from hsgmrf_genomics.qtl.many_traits.batch import map_traits

__all__ = ["map_traits"]
