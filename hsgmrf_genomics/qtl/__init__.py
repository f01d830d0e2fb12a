"""Crosses, genotype probabilities and QTL regions."""
