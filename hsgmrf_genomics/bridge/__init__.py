"""The Python side of the R package in rbridge/. It converts, and holds no statistics."""
