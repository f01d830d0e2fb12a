# The ways to fit a model, a comparison of priors, and data to try them on.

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
                       genes = NULL, candidates = NULL, family = NULL, weights = NULL,
                       kinship = NULL, interact = NULL, compare = NULL, level = NULL, seed = NULL,
                       jobs = 1, verbose = interactive()) {
  if (!is.character(trait) || length(trait) != 1) {
    input_error("trait must be the name of just one phenotype. hsgmrf_traits() takes several.")
  }
  options <- qtl_options(
    ...,
    covariates = covariates, pheno = pheno, map = map, genes = genes, candidates = candidates,
    family = family, weights = weights, kinship = kinship, interact = interact, compare = compare,
    level = level, seed = settled_seed(seed), jobs = jobs, verbose = verbose
  )
  analysis("qtl", cross = described_cross(cross, map, pmap), trait = unname(trait), options = options)
}

hsgmrf_joint <- function(cross, traits = NULL, ..., trait_graph = NULL, interact = NULL, map = NULL,
                         pmap = NULL, seed = NULL, jobs = 1, verbose = interactive()) {
  options <- qtl_options(
    ...,
    trait_graph = trait_graph, interact = interact, map = map, seed = settled_seed(seed),
    jobs = jobs, verbose = verbose
  )
  analysis("joint",
    cross = described_cross(cross, map, pmap), names = trait_names(traits), options = options
  )
}

# No seed is drawn here: without one, a rerun takes that of the traits that are done.
hsgmrf_traits <- function(cross, traits = NULL, out, ..., map = NULL, pmap = NULL, seed = NULL,
                          jobs = 1, verbose = interactive()) {
  traits <- trait_names(traits)
  if (missing(out) || !is.character(out) || length(out) != 1 || is.na(out) || !nzchar(out)) {
    input_error("out must be the path of a folder for the results.")
  }
  options <- qtl_options(..., map = map, seed = seed, jobs = jobs, verbose = verbose)
  call_python("traits",
    cross = described_cross(cross, map, pmap), names = traits,
    out = path.expand(unname(out)), options = options
  )
}

hsgmrf_report <- function(folder, plots = NULL) {
  if (!is.character(folder) || length(folder) != 1 || is.na(folder)) {
    input_error("folder must be the path of one trait's folder.")
  }
  invisible(analysis("report", folder = path.expand(unname(folder)), plots = plots))
}

trait_names <- function(traits) {
  if (!is.null(traits) && (!is.character(traits) || anyNA(traits))) {
    input_error("traits must be names of phenotypes, or NULL for all that hold numbers.")
  }
  unname(traits)
}

qtl_options <- function(..., covariates = NULL, map = NULL, weights = NULL, kinship = NULL,
                        interact = NULL, trait_graph = NULL) {
  if (!is.null(interact) && !(is.character(interact) && length(interact) == 1)) {
    input_error("interact must be the name of a phenotype.")
  }
  if (!is.null(covariates) && !is.character(covariates)) {
    input_error("covariates must be names of phenotypes.")
  }
  if (!is.null(weights) && !(is.character(weights) && length(weights) == 1)) {
    input_error("weights must be the name of a phenotype.")
  }
  named_options(
    ...,
    covariates = unname(covariates), map = if (!is_map_list(map)) map, weights = unname(weights),
    kinship = kinship_values(kinship), interact = unname(interact),
    trait_graph = network_edges(trait_graph)
  )
}

hsgmrf_spectra <- function(x, trait, ..., covariates = NULL, family = NULL, weights = NULL,
                           kinship = NULL, compare = NULL, level = NULL, seed = NULL, jobs = 1,
                           verbose = interactive()) {
  options <- named_options(
    ...,
    covariates = covariate_values(covariates), family = family, weights = weights,
    kinship = kinship_values(kinship), compare = compare, level = level,
    seed = settled_seed(seed), jobs = jobs, verbose = verbose
  )
  analysis("spectra", x = sample_table(x), trait = trait_or_classes(trait), options = options)
}

hsgmrf_expression <- function(x, trait, ..., pheno = NULL, covariates = NULL, network = NULL,
                              family = NULL, weights = NULL, kinship = NULL, compare = NULL,
                              level = NULL, seed = NULL, jobs = 1, verbose = interactive()) {
  options <- named_options(
    ...,
    pheno = pheno, covariates = covariate_values(covariates), network = network_edges(network),
    family = family, weights = weights, kinship = kinship_values(kinship), compare = compare,
    level = level, seed = settled_seed(seed), jobs = jobs, verbose = verbose
  )
  analysis("expression", x = sample_table(x), trait = trait_or_classes(trait), options = options)
}

hsgmrf_dataset <- function(name) {
  found <- call_python("dataset", name = name)
  message(found$credit)
  found$path
}

analysis <- function(kind, ...) {
  parts <- call_python(kind, ...)
  if (kind == "report") kind <- "qtl"
  if ("effects" %in% names(parts)) kind <- c("joint", "qtl") # also one trait with `interact`
  structure(parts, class = c(paste0("hsgmrf_", kind), "hsgmrf_analysis", "hsgmrf"))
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
