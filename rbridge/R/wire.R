# Values as they pass between R and Python. hsgmrf_genomics/bridge/wire.py describes the format.

to_wire <- function(x) {
  if (is.null(x)) return(list(type = "null"))
  if (is.raw(x)) return(list(type = "raw", data = as.vector(x)))
  if (methods::is(x, "sparseMatrix")) return(sparse_to_wire(x))
  if (methods::is(x, "Matrix")) return(to_wire(as.matrix(x)))
  if (is.data.frame(x)) return(frame_to_wire(x))
  if (length(dim(x)) > 1) return(array_to_wire(x))
  node <- if (is.list(x)) list(type = "list", items = lapply(unname(x), to_wire)) else column_to_wire(x)
  labelled(node, names = names(x))
}

column_to_wire <- function(x) {
  if (is.factor(x)) {
    return(list(type = "factor", data = double_bytes(unclass(x)), levels = text_bytes(levels(x))))
  }
  if (inherits(x, "integer64")) return(list(type = "double", data = double_bytes(x)))
  if (is.numeric(x) || is.logical(x)) return(list(type = typeof(x), data = double_bytes(x)))
  if (!is.character(x) && !inherits(x, c("Date", "POSIXt"))) {
    input_error("A value of class '", class(x)[1], "' cannot be analysed.")
  }
  list(type = "text", data = text_bytes(x), missing = double_bytes(is.na(x)))
}

frame_to_wire <- function(x) {
  x <- flattened(x)
  node <- list(type = "frame", items = lapply(unname(as.list(x)), column_to_wire))
  labelled(node, names = as.character(names(x)), rows = own_row_names(x))
}

array_to_wire <- function(x) {
  if (is.character(x)) return(frame_to_wire(as.data.frame(x)))
  node <- list(type = "array", data = double_bytes(x), shape = double_bytes(dim(x)))
  if (is.matrix(x)) labelled(node, rows = rownames(x), names = colnames(x)) else node
}

sparse_to_wire <- function(x) {
  entries <- Reduce(methods::as, c("dMatrix", "generalMatrix", "TsparseMatrix"), x)
  parts <- list(data = entries@x, i = entries@i, j = entries@j, shape = dim(x))
  labelled(c(type = "sparse", lapply(parts, double_bytes)), rows = rownames(x), names = colnames(x))
}

labelled <- function(node, ...) c(node, lapply(present(list(...)), text_bytes))

present <- function(values) Filter(Negate(is.null), values)

own_row_names <- function(x) if (!is.data.frame(x) || .row_names_info(x) > 0) rownames(x)

# A data frame whose matrix columns, such as the spectra of pls::gasoline, are spread out.
flattened <- function(x) {
  if (!any(vapply(x, is.matrix, NA))) return(x)
  spread <- function(name, column) {
    if (!is.matrix(column)) return(stats::setNames(list(column), name))
    inner <- if (ncol(column) == 1) name else colnames(column)
    if (is.null(inner)) inner <- paste0(name, seq_len(ncol(column)))
    stats::setNames(lapply(seq_along(inner), function(j) unname(unclass(column)[, j])), inner)
  }
  as_frame(do.call(c, unname(Map(spread, names(x), x))), own_row_names(x))
}

as_frame <- function(columns, rows = NULL) {
  if (is.null(rows)) rows <- .set_row_names(max(0L, lengths(columns)))
  structure(columns, class = "data.frame", row.names = rows)
}

double_bytes <- function(x) writeBin(as.double(x), raw(), endian = "little")

text_bytes <- function(x) writeBin(enc2utf8(as.character(x)), raw(), useBytes = TRUE)

from_wire <- function(node) {
  value <- switch(node[["type"]],
    null = return(NULL),
    raw = node[["data"]],
    list = ,
    frame = lapply(node[["items"]], from_wire),
    array = array(doubles(node[["data"]]), doubles(node[["shape"]])),
    text = replace(texts(node[["data"]]), doubles(node[["missing"]]) == 1, NA),
    as.vector(doubles(node[["data"]]), node[["type"]])
  )
  if (!is.null(node[["names"]])) names(value) <- texts(node[["names"]])
  if (node[["type"]] == "frame") as_frame(value) else value
}

doubles <- function(bytes) {
  values <- readBin(bytes, "double", length(bytes) / 8, endian = "little")
  replace(values, is.nan(values), NA)
}

texts <- function(bytes) {
  values <- readBin(bytes, "character", sum(bytes == 0))
  Encoding(values) <- "UTF-8"
  values
}
