"""Any table of predictors, with a list of the edges between them."""
