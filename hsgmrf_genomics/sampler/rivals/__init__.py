"""Samplers for the priors that are not horseshoes. docs/priors.md defines them."""
