#pragma once

#include "bridge.hpp"
#include "terracut/cloud/cloud.hpp"
#include "terracut/io/crs.hpp"

namespace terracut::python {

/// Positions, attributes, codes, triangles, and what is left out.
using CloudParts =
    std::tuple<Matrix, std::vector<std::pair<std::string, Matrix>>, Packed<Code>, Packed<int>, Packed<std::uint8_t>>;

/// In metres.
LabelledCloud cloud_of(const CloudParts& parts, const std::optional<Units>& stated);

void bind_terrain(nb::module_& module);

}  // namespace terracut::python
