"""The one table reader, and one file for each other format."""
