"""The tables and figures of Denis and Tadesse, rebuilt. docs/paper.md reads them."""
