"""Effective samples per CPU second, beside the yardstick."""
