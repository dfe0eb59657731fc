#pragma once

#include "terracut/base/progress.hpp"
#include "terracut/cloud/model.hpp"
#include "terracut/cloud/tiles.hpp"

namespace terracut {

/// A tile holds about this many points with its overlap, which takes under 1 GB to classify.
inline constexpr std::size_t kTilePoints = 1'600'000;

/// Its buckets are as wide as the model's features reach.
TileLayout layout_of(const CloudModel& model);

enum class InferenceMethod {
  kCut,   ///< Expansion moves, exact for two classes.
  kLp,    ///< The linear program, for small scenes. It also proves a bound.
  kNone,  ///< Each node alone, with no edges.
};

struct ClassifierOptions {
  InferenceMethod inference = InferenceMethod::kCut;
  std::uint64_t seed = 0;
  bool probabilities = false;
  /// A cloud with more points is classified in overlapping tiles of about this many. A mesh never is.
  std::size_t tile_points = kTilePoints;
  /// Classes of the model that no point is to get.
  std::vector<Code> forbidden;
};

struct Classification {
  /// For each point. kNoCode, with a confidence of 0, for those that are not usable.
  std::vector<Code> codes;
  std::vector<float> confidence;
  /// If they were asked for: for each point, those of the model's classes, given the labels around it.
  std::vector<float> probabilities;
  /// How the cloud lies far outside the model's training, if it does.
  std::vector<std::string> warnings;

  /// From the linear program: the score of the labelling, and one that no labelling exceeds.
  struct Proof {
    double score;
    double bound;
  };
  std::optional<Proof> proof;
};

/// The network that a cloud becomes.
struct ScanNetwork {
  std::shared_ptr<const Graph> graph;
  Potentials potentials;
  std::vector<int> node_of_point;  ///< -1 for points that are not usable, and for noise.
  /// For each node, from 1 down to 0 as its features lie further from any in training.
  std::vector<float> familiarity;
};

/// Takes a tile's result. The tile's cloud is empty by then.
using TileSink = std::function<void(const Tile&, const Classification&)>;

/// Labels clouds with a trained model. Any number of threads may use one at once.
class Classifier {
 public:
  /// Throws ArgumentError for a model whose parts do not fit each other.
  explicit Classifier(CloudModel model, const ClassifierOptions& options = {});

  /// Throws InputError if the cloud has no usable point, or lacks what the model needs.
  Classification classify(const Cloud& cloud, const Progress& progress = {}) const;
  /// The same, in less memory.
  Classification classify(Cloud&& cloud, const Progress& progress = {}) const;
  /// The same, tile by tile. Voxels are laid out from `corner`, so files that share one get the labels that they would
  /// as one file. Only one tile's result has warnings.
  void classify(TiledCloud& cloud, const Position& corner, const TileSink& sink, const Progress& progress = {}) const;
  /// The same up to inference, with no tiles.
  ScanNetwork network_of(const Cloud& cloud) const;

  const CloudModel& model() const { return model_; }

 private:
  CloudModel model_;
  ClassifierOptions options_;
};

}  // namespace terracut
