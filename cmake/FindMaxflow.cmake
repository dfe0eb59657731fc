include(PlainLibrary)
find_plain_library(Maxflow HEADER maxflow.h SUFFIXES maxflow-3.0 LIBRARIES maxflow)
