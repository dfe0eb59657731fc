#pragma once

#include "terracut/cloud/model.hpp"

namespace terracut {

/// Gives ASPRS classes to an airborne or drone cloud, from its positions alone: ground, three bands of vegetation,
/// building, noise, and 1 for the rest.
CloudModel built_in_cloud_model();

}  // namespace terracut
