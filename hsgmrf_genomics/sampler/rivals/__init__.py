"""Samplers for the priors that the core does not handle. docs/priors.md defines them."""
