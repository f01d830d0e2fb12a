# The objects of R/qtl and qtl2, taken apart for bridge/crosses.py.

described_cross <- function(cross, map = NULL, pmap = NULL) {
  if (inherits(cross, "calc_genoprob")) return(described_probabilities(cross, map, pmap))
  if (inherits(cross, "cross2")) return(described_qtl2(cross))
  if (inherits(cross, "cross")) return(described_rqtl(cross))
  if (is.character(cross) && length(cross) == 1) return(cross)
  input_error(
    "cross must be an R/qtl cross, a qtl2 cross2, qtl2's genotype probabilities or a path, not a '",
    class(cross)[1], "'."
  )
}

described_rqtl <- function(cross) {
  phenotypes <- as.data.frame(cross$pheno)
  is_id <- tolower(names(phenotypes)) == "id"
  ids <- as.character(if (any(is_id)) phenotypes[is_id][[1]] else seq_len(nrow(phenotypes)))
  genotypes <- do.call(cbind, lapply(unname(cross$geno), `[[`, "data"))
  rownames(genotypes) <- ids
  # A sex-specific map is a matrix. Only designs that are refused by name have one.
  positions <- lapply(cross$geno, function(each) if (is.matrix(each$map)) each$map[1, ] else each$map)
  list(
    format = "R/qtl",
    cross_type = class(cross)[1],
    genotypes = genotypes,
    gmap = map_table(positions),
    phenotypes = as_frame(as.list(phenotypes)[!is_id], ids),
    x_chromosomes = names(Filter(function(each) inherits(each, "X"), cross$geno)),
    alleles = if (is.null(attr(cross, "alleles"))) c("A", "B") else attr(cross, "alleles")
  )
}

described_qtl2 <- function(cross) {
  list(
    format = "R/qtl2",
    cross_type = cross$crosstype,
    genotypes = do.call(cbind, unname(cross$geno)),
    gmap = map_table(cross$gmap),
    pmap = map_table(cross$pmap),
    phenotypes = cross[["pheno"]],
    covariates = if (!is.null(cross$covar)) as_frame(as.list(cross$covar), rownames(cross$covar)),
    sex_and_direction = if (any(cross$is_x_chr)) sex_and_direction(cross),
    x_chromosomes = names(cross$geno)[cross$is_x_chr],
    alleles = cross$alleles
  )
}

sex_and_direction <- function(cross) {
  ids <- rownames(cross$geno[[1]])
  columns <- list(sex = ifelse(cross$is_female[ids], "f", "m"))
  if (cross$crosstype == "f2" && ncol(cross$cross_info)) columns$pgm <- cross$cross_info[ids, 1]
  as_frame(columns, ids)
}

described_probabilities <- function(probabilities, map, pmap) {
  if (isTRUE(attr(probabilities, "alleleprobs"))) {
    input_error("Give the genotype probabilities of calc_genoprob(), not allele probabilities.")
  }
  if (!is.list(map) || is.data.frame(map)) {
    input_error("Genotype probabilities need map: the list in cM that calc_genoprob() was given.")
  }
  chromosomes <- names(probabilities)
  arrays <- lapply(stats::setNames(nm = chromosomes), function(name) probabilities[[name]])
  for (name in chromosomes) {
    if (!identical(dimnames(arrays[[name]])[[3]], names(map[[name]]))) {
      input_error("On chromosome ", name, ", the probabilities and the map have different loci.")
    }
  }
  list(
    cross_type = attr(probabilities, "crosstype"),
    probabilities = arrays,
    individuals = rownames(arrays[[1]]),
    gmap = map_table(map[chromosomes]),
    pmap = map_table(pmap),
    x_chromosomes = chromosomes[attr(probabilities, "is_x_chr")],
    alleles = attr(probabilities, "alleles")
  )
}

# From a list with a named vector of positions for each chromosome.
map_table <- function(map) {
  if (is.null(map)) return(NULL)
  map <- unclass(map)
  as_frame(list(
    marker = unlist(lapply(map, names), use.names = FALSE),
    chrom = rep(names(map), lengths(map)),
    pos = as.double(unlist(map, use.names = FALSE))
  ))
}
