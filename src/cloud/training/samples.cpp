#include "training/samples.hpp"

#include <Eigen/Geometry>
#include <atomic>
#include <numeric>

#include "terracut/base/apart.hpp"
#include "terracut/base/random.hpp"

namespace terracut {
namespace {

constexpr std::size_t kPatchNodes = 4000;
constexpr std::size_t kMostCopies = 8;
constexpr std::size_t kMostSurveyCopies = 20;  // Those also play other densities and sensors.
constexpr std::size_t kMostObjectCopies = 16;  // Those are turned every way.
/// Copies stop at about this many points in all.
constexpr std::size_t kCopiedPoints = 8'000'000;

/// Plays another sensor, whose intensity has another gain, or which lacks some kinds of attribute.
void vary_sensor(const CloudModel& model, Features& attributes, Random& random) {
  constexpr float kMissingShare = 0.25F;
  constexpr float kGainRange = 0.3F;
  const std::array missing{random.uniform() < kMissingShare, random.uniform() < kMissingShare,
                           random.uniform() < kMissingShare};
  const float intensity_gain = std::exp(random.uniform(-kGainRange, kGainRange));
  for (std::size_t column = 0; column < model.attributes.size(); ++column) {
    const auto& [name, mean, spread] = model.attributes[column];
    if (std::ranges::count(kAttributeNames, name) == 0) continue;
    const std::size_t kind = name == "intensity" ? 0 : name.find("return") != std::string::npos ? 1 : 2;
    const float gain = kind == 0 ? intensity_gain : 1;
    for (std::size_t point = 0; point < attributes.rows(); ++point) {
      float& value = attributes.row(point)[column];
      value = missing[kind] ? 0 : gain * value + (gain - 1) * mean / spread;
    }
  }
}

Scan varied(const Source& source, const CloudModel& model, Random& random) {
  /// Some copies of a survey play one that was flown far higher.
  constexpr float kSparseShare = 0.25F;
  const bool objects = model.objects;
  const auto resize = [&](float by) { return static_cast<double>(std::exp(random.uniform(-by, by))); };
  Eigen::Matrix3d turn = Eigen::AngleAxisd(random.uniform(0, 6.2832F), Vector::UnitZ()).matrix();
  if (objects) {
    Eigen::Quaterniond any;
    for (double& value : any.coeffs()) value = random.normal();
    turn = any.normalized().matrix();
  } else {
    turn = Eigen::AngleAxisd(0.025F * random.normal(), Vector::UnitX()) * turn;
  }
  // Classes are often defined by height, so that changes least.
  const double size = resize(objects ? 0.05F : 0.25F);
  const double mirror = random.below(2) == 0 ? -1 : 1;
  const Eigen::Matrix3d change = Vector(size * mirror, size, resize(objects ? 0.05F : 0.15F)).asDiagonal() * turn;
  const bool sparse = model.uses(cloud_features::kGround) && random.uniform() < kSparseShare;
  const float kept = sparse ? random.uniform(0.07F, 0.3F) : std::min(1.0F, random.uniform(0.4F, 1.4F));

  Scan copy = source.scan;
  copy.anchored = false;
  if (!model.attributes.empty()) vary_sensor(model, copy.attributes, random);
  // However few the labels, one survives the thinning.
  const auto spared = std::ranges::min_element(source.labels) - source.labels.begin();
  for (std::ptrdiff_t point = 0; point < std::ssize(copy.points); ++point) {
    const bool keep = random.uniform() < kept || point == spared || source.labels[spared] == kNoLabel;
    copy.points[point] = keep ? Vector(change * copy.points[point]) : Vector::Constant(NAN);
  }
  return copy;
}

/// A source's nodes, each with the label that most of its points have.
struct LabelledNodes {
  Nodes nodes;
  Labels whole;
  Labels shown;

  LabelledNodes(const Source& source, const CloudModel& model, bool augment, Random& random)
      : nodes(Nodes::of(augment ? varied(source, model, random) : source.scan, model.voxel_size)),
        whole(nodes.size(), kNoLabel) {
    std::vector<int> lead(nodes.size());
    std::vector<std::uint8_t> hidden(nodes.size());
    for (std::size_t point = 0; point < source.labels.size(); ++point) {
      const int node = nodes.cells.of_item[point];
      if (node < 0 || source.labels[point] == kNoLabel) continue;
      if (lead[node] == 0) whole[node] = source.labels[point];
      lead[node] += whole[node] == source.labels[point] ? 1 : -1;
      hidden[node] |= source.held_out[point];
    }
    for (std::size_t node = 0; node < whole.size(); ++node) shown.push_back(hidden[node] ? kNoLabel : whole[node]);
  }

  std::vector<int> labelled() const {
    std::vector<int> found;
    for (int node = 0; node < std::ssize(whole); ++node) {
      if (whole[node] != kNoLabel) found.push_back(node);
    }
    return found;
  }

  void add_example(Scene scene, std::span<const int> chosen, Samples& samples) const {
    samples.examples.push_back({std::move(scene), {}});
    samples.whole_truths.emplace_back();
    for (const int node : chosen) {
      samples.examples.back().truth.push_back(shown[node]);
      samples.whole_truths.back().push_back(whole[node]);
    }
  }
};

std::size_t most_copies(const CloudModel& model) {
  if (model.objects) return kMostObjectCopies;
  return model.uses(cloud_features::kGround) ? kMostSurveyCopies : kMostCopies;
}

std::size_t count_points(std::span<const Source> sources) {
  std::size_t points = 0;
  for (const Source& source : sources) points += source.labels.size();
  return points;
}

}  // namespace

std::vector<std::size_t> count_classes(std::span<const Source> sources, const CloudModel& model) {
  std::vector<std::size_t> counts(model.codes.size());
  for (const Source& source : sources) {
    std::ranges::transform(counts, count_labels(source.labels, static_cast<int>(counts.size())), counts.begin(),
                           std::plus<>());
  }
  return counts;
}

void Samples::reveal_held_out() {
  for (std::size_t index = 0; index < examples.size(); ++index) examples[index].truth = whole_truths[index];
}

Samples draw_nodes(std::span<const Source> sources, const CloudModel& model, std::size_t most, double balance,
                   bool augment, std::uint64_t seed, const Progress& progress) {
  const std::size_t copies =
      augment ? std::clamp<std::size_t>(kCopiedPoints / count_points(sources), 1, most_copies(model)) : 1;
  const std::vector<std::size_t> counts = count_classes(sources, model);
  const ClassCosts emphasis = balancing_costs(counts, balance);
  const std::size_t offered = copies * std::reduce(counts.begin(), counts.end());
  const double chance = std::min(1.0, static_cast<double>(most) / static_cast<double>(offered));

  std::vector<Samples> parts(copies * sources.size());
  std::atomic<std::size_t> done = 0;
  for_each_apart(parts.size(), [&](std::size_t part) {
    Random random(seed, part);
    const LabelledNodes labelled(sources[part / copies], model, part % copies > 0, random);
    std::vector<int> chosen;
    for (const int node : labelled.labelled()) {
      const auto times = static_cast<std::size_t>(chance * emphasis[labelled.whole[node]] + random.uniform());
      chosen.insert(chosen.end(), times, node);
    }
    labelled.add_example({.nodes = make_describer(labelled.nodes, model, progress)->describe_nodes(chosen)}, chosen,
                         parts[part]);
    progress.advance("scans", ++done, parts.size());
  });

  Samples all{{Example()}, {Labels()}, offered};
  std::size_t values = 0;
  for (const Samples& part : parts) values += part.examples[0].scene.nodes.values.size();
  all.examples[0].scene.nodes.values.reserve(values);
  for (Samples& part : parts) {
    all.examples[0].scene.nodes.append(part.examples[0].scene.nodes);
    std::ranges::copy(part.examples[0].truth, std::back_inserter(all.examples[0].truth));
    std::ranges::copy(part.whole_truths[0], std::back_inserter(all.whole_truths[0]));
    part = {};
  }
  return all;
}

Samples draw_patches(std::span<const Source> sources, const CloudModel& model, std::size_t most, bool augment,
                     std::uint64_t seed, const Progress& progress) {
  const std::vector<std::size_t> counts = count_classes(sources, model);
  const double share = static_cast<double>(most) / static_cast<double>(std::reduce(counts.begin(), counts.end()));
  std::vector<Samples> parts(sources.size());
  for_each_apart(sources.size(), [&](std::size_t part) {
    Random random(~seed, part);
    const LabelledNodes labelled(sources[part], model, augment, random);
    const Graph graph(labelled.nodes.size(), join_nodes(labelled.nodes, progress));
    const std::unique_ptr<Describer> describer = make_describer(labelled.nodes, model, progress);
    const auto patches = split_into_blocks(labelled.nodes.positions, labelled.labelled(), kPatchNodes);
    std::vector<std::size_t> order = random.permutation(patches.size());
    order.resize(
        std::min(order.size(), static_cast<std::size_t>(std::ceil(share * static_cast<double>(order.size())))));

    std::vector<int> place(graph.nodes(), -1);
    for (const std::size_t index : order) {
      const std::vector<int>& patch = patches[index];
      std::vector<Graph::Edge> in_scan;
      std::vector<Graph::Edge> in_patch;
      for (int at = 0; at < std::ssize(patch); ++at) {
        place[patch[at]] = at;
        for (const auto [other, edge] : graph.neighbours(patch[at])) {
          if (place[other] < 0) continue;
          in_scan.push_back(graph.edges()[edge]);
          in_patch.push_back({place[other], at});
        }
      }
      for (const int node : patch) place[node] = -1;
      Scene scene{std::make_shared<Graph>(patch.size(), in_patch), describer->describe_nodes(patch),
                  describer->describe_edges(in_scan)};
      labelled.add_example(std::move(scene), patch, parts[part]);
    }
  });

  Samples all;
  for (Samples& part : parts) {
    std::ranges::move(part.examples, std::back_inserter(all.examples));
    std::ranges::move(part.whole_truths, std::back_inserter(all.whole_truths));
  }
  return all;
}

std::vector<std::vector<int>> split_into_blocks(const Points& points, std::vector<int> items, std::size_t most) {
  if (items.empty()) return {};
  if (items.size() <= std::max<std::size_t>(most, 1)) {
    std::ranges::sort(items);
    return {std::move(items)};
  }
  Eigen::AlignedBox3d box;
  for (const int item : items) box.extend(points[item]);
  Eigen::Index axis = 0;
  box.sizes().maxCoeff(&axis);
  const auto middle = items.begin() + std::ssize(items) / 2;
  std::ranges::nth_element(items, middle, {}, [&](int item) { return std::pair(points[item][axis], item); });
  std::vector<std::vector<int>> blocks = split_into_blocks(points, {items.begin(), middle}, most);
  std::ranges::move(split_into_blocks(points, {middle, items.end()}, most), std::back_inserter(blocks));
  return blocks;
}

}  // namespace terracut
