library(testthat)
library(hsgmrf)

test_check("hsgmrf")
