# The forms in which R users have graphs, reduced to the three that bridge/graphs.py reads.

chain_graph <- function(labels, positions = NULL) labelled_graph(labels, "chain", positions)

group_graph <- function(labels, shape = c("clique", "star")) labelled_graph(labels, match.arg(shape))

labelled_graph <- function(labels, shape, positions = NULL) {
  if (!is.null(positions) && length(positions) != length(labels)) {
    input_error("There are ", length(positions), " positions for ", length(labels), " labels.")
  }
  nodes <- list(label = as.character(labels), name = names(labels), position = unname(positions))
  structure(list(shape = shape, nodes = as_frame(present(nodes))), class = "hsgmrf_graph")
}

described_graph <- function(graph) {
  if (is.null(graph) || inherits(graph, "hsgmrf_graph")) return(unclass(graph))
  if (inherits(graph, "igraph")) return(described_igraph(graph))
  if (is.data.frame(graph) || (is.matrix(graph) && is.character(graph))) {
    return(list(edges = edge_table(graph)))
  }
  if (length(dim(graph)) == 2) return(list(adjacency = with_both_names(graph)))
  if (!is.atomic(graph)) input_error("A '", class(graph)[1], "' is no graph. See ?chain_graph.")
  if (anyDuplicated(rle(as.character(graph))$values)) {
    input_error("The graph's labels are not in runs. Use group_graph() or chain_graph() on them.")
  }
  unclass(chain_graph(graph))
}

described_igraph <- function(graph) {
  if (igraph::is_named(graph)) return(list(edges = edge_table(igraph::as_data_frame(graph))))
  # Vertices without names stand for the columns of x, in order.
  edges <- igraph::as_data_frame(graph)
  list(numbered = igraph::vcount(graph), edges = edge_table(edges))
}

edge_table <- function(edges) {
  edges <- as.data.frame(edges)
  if (ncol(edges) < 2) input_error("A table of edges needs two columns of names.")
  ends <- list(source = as.character(edges[[1]]), target = as.character(edges[[2]]))
  as_frame(c(ends, edges[intersect(c("sign", "weight"), names(edges)[-(1:2)])]))
}

with_both_names <- function(adjacency) {
  if (nrow(adjacency) != ncol(adjacency)) {
    input_error("An adjacency matrix must be square. Give edges as a data frame of names.")
  }
  names <- present(as.list(dimnames(adjacency)))
  if (length(names) == 1) dimnames(adjacency) <- rep(unname(names), 2)
  adjacency
}

# A known network may name more or fewer genes than were measured, so it goes as edges by name.
network_edges <- function(network) {
  if (inherits(network, "igraph")) {
    if (!igraph::is_named(network)) input_error("The network's vertices need the attribute 'name'.")
    return(edge_table(igraph::as_data_frame(network)))
  }
  if (is.data.frame(network) || length(dim(network)) != 2) return(network)
  if (is.character(network)) return(edge_table(network))
  call_python("adjacency_edges", matrix = with_both_names(network))
}
