# The four ways to fit a model, a comparison of priors, and data to try them on.

hsgmrf <- function(x, y, graph = NULL, ..., covariates = NULL, level = 0.95, seed = NULL,
                   jobs = 1, verbose = interactive()) {
  levels <- list(x = factor_levels(x), covariates = factor_levels(covariate_frame(covariates)))
  options <- named_options(
    ...,
    covariates = covariate_table(covariates, levels$covariates),
    random_state = settled_seed(seed), n_jobs = jobs, verbose = verbose
  )
  parts <- call_python("estimator",
    X = predictor_table(x), y = trait_values(y), graph = described_graph(graph), level = level,
    options = options
  )
  structure(c(parts, list(factor_levels = levels)), class = "hsgmrf")
}

hsgmrf_compare <- function(x, y, graph = NULL, ..., priors = NULL, cv = NULL, groups = NULL,
                           covariates = NULL, level = NULL, seed = NULL, jobs = 1,
                           verbose = interactive()) {
  options <- named_options(
    ...,
    priors = priors, cv = cv, groups = groups,
    covariates = covariate_table(covariates, factor_levels(covariate_frame(covariates))),
    level = level, random_state = settled_seed(seed), n_jobs = jobs, verbose = verbose
  )
  parts <- call_python("comparison",
    X = predictor_table(x), y = trait_values(y), graph = described_graph(graph), options = options
  )
  structure(parts, class = "hsgmrf_comparison")
}

hsgmrf_qtl <- function(cross, trait, ..., covariates = NULL, pheno = NULL, map = NULL, pmap = NULL,
                       genes = NULL, family = NULL, weights = NULL, kinship = NULL,
                       compare = NULL, level = NULL, seed = NULL, jobs = 1, verbose = interactive()) {
  given_probabilities <- inherits(cross, "calc_genoprob")
  if (!(given_probabilities && is_map_list(map)) && !is.null(pmap)) {
    input_error("pmap goes with probabilities and a list as map. Otherwise give map a column bp.")
  }
  if (!given_probabilities && is_map_list(map)) {
    input_error("For a cross or a path, map must be a data frame of marker, chrom, and cM or bp.")
  }
  if (!is.character(trait) || length(trait) != 1 || !(is.null(covariates) || is.character(covariates))) {
    input_error("trait and covariates must be names of phenotypes, and trait just one.")
  }
  if (!is.null(weights) && !(is.character(weights) && length(weights) == 1)) {
    input_error("weights must be the name of a phenotype.")
  }
  options <- named_options(
    ...,
    covariates = unname(covariates), pheno = pheno, map = if (!is_map_list(map)) map,
    genes = genes, family = family, weights = unname(weights), kinship = kinship_values(kinship),
    compare = compare, level = level, seed = settled_seed(seed), jobs = jobs, verbose = verbose
  )
  analysis("qtl", cross = described_cross(cross, map, pmap), trait = unname(trait), options = options)
}

hsgmrf_spectra <- function(x, trait, ..., covariates = NULL, compare = NULL, level = NULL,
                           seed = NULL, jobs = 1, verbose = interactive()) {
  options <- named_options(
    ...,
    covariates = covariate_values(covariates), compare = compare, level = level,
    seed = settled_seed(seed), jobs = jobs, verbose = verbose
  )
  analysis("spectra", x = sample_table(x), trait = trait_values(trait), options = options)
}

hsgmrf_expression <- function(x, trait, ..., pheno = NULL, covariates = NULL, network = NULL,
                              compare = NULL, level = NULL, seed = NULL, jobs = 1,
                              verbose = interactive()) {
  options <- named_options(
    ...,
    pheno = pheno, covariates = covariate_values(covariates), network = network_edges(network),
    compare = compare, level = level, seed = settled_seed(seed), jobs = jobs, verbose = verbose
  )
  analysis("expression", x = sample_table(x), trait = trait_values(trait), options = options)
}

hsgmrf_dataset <- function(name) {
  found <- call_python("dataset", name = name)
  message(found$credit)
  found$path
}

analysis <- function(kind, ...) {
  structure(call_python(kind, ...), class = c(paste0("hsgmrf_", kind), "hsgmrf_analysis", "hsgmrf"))
}

# NULL leaves an option at Python's default, so that each default has one home.
named_options <- function(...) {
  options <- list(...)
  if (length(options) && (is.null(names(options)) || !all(nzchar(names(options))))) {
    input_error("Further options must be given by name.")
  }
  repeated <- names(options)[duplicated(names(options))]
  if (length(repeated)) input_error("The option '", repeated[1], "' is set by another argument.")
  present(options)
}

settled_seed <- function(seed) if (is.null(seed)) sample.int(.Machine$integer.max, 1) else seed
