"""Spectra: from a table of them to the bands that predict a trait."""
