"""Accuracy of QTL regions and genetic values, beside R/qtl, SuSiE and BGLR."""
