include(PlainLibrary)
find_plain_library(Clp HEADER ClpSimplex.hpp SUFFIXES coin coin-or LIBRARIES Clp CoinUtils)
