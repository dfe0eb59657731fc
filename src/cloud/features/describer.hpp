#pragma once

#include "features/scan.hpp"
#include "terracut/base/error.hpp"
#include "terracut/base/progress.hpp"
#include "terracut/cloud/model.hpp"
#include "terracut/cloud/tiles.hpp"

namespace terracut {

/// Turns a scan's nodes into features. They are made on demand, since all together they would dwarf the cloud.
/// The nodes and the model must outlive it. Any number of threads may use one at once.
class Describer {
 public:
  virtual ~Describer() = default;

  virtual Features describe_nodes(std::span<const int> nodes) const = 0;
  virtual Features describe_edges(std::span<const Graph::Edge> edges) const = 0;
};

/// Ours: shape and height at many scales.
std::unique_ptr<Describer> make_shape_describer(const Nodes& nodes, const CloudModel& model, const Progress& progress);
/// The published ones. Until the model has a spin basis, rows hold the spin images alone.
std::unique_ptr<Describer> make_spin_describer(const Nodes& nodes, const CloudModel& model, const Progress& progress);
Features principal_spin_components(const Features& spin_images);

inline std::unique_ptr<Describer> make_describer(const Nodes& nodes, const CloudModel& model,
                                                 const Progress& progress) {
  return (model.uses(cloud_features::kShape) ? make_shape_describer : make_spin_describer)(nodes, model, progress);
}

/// Turns a describer's node features into those that the network takes.
void adapt_features(const CloudModel& model, Features& features);

/// Joins each node to its nearest, and along the edges of its mesh.
std::vector<Graph::Edge> join_nodes(const Nodes& nodes, const Progress& progress = {});

}  // namespace terracut
