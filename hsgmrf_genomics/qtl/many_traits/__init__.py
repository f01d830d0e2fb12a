"""Map many traits on one set of genotypes."""

from hsgmrf_genomics.qtl.many_traits.batch import map_traits
from hsgmrf_genomics.qtl.many_traits.reporting import write_report

__all__ = ["map_traits", "write_report"]
