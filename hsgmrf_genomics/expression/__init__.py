"""Gene expression: from a matrix and a trait to modules, genes and operons."""
