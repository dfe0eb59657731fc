#include "training/survey.hpp"

#include <map>
#include <numeric>
#include <set>

#include "features/mesh_features.hpp"
#include "terracut/base/apart.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

/// One file or block in this many is held out.
constexpr std::size_t kHeldOutEvery = 5;
/// Where fewer than one point in this many is labelled, the labels are patches, and a block would be a part of one.
constexpr std::size_t kPatchyEvery = 5;

std::vector<Code> codes_in(std::span<const LabelledCloud> clouds) {
  std::set<Code> codes;
  for (const auto& [cloud, of_point] : clouds) {
    cloud.validate();
    require(of_point.size() == cloud.positions.size(), "{} codes for {} points", of_point.size(),
            cloud.positions.size());
    for (std::size_t point = 0; point < of_point.size(); ++point) {
      if (of_point[point] >= 0 && cloud.usable(point)) codes.insert(of_point[point]);
    }
  }
  if (codes.empty()) throw InputError("no point has a label, so there is nothing to learn");
  if (codes.size() == 1) {
    throw InputError(
        "every labelled point has code {}, and learning needs at least two classes. If 0 is one, give --unlabelled -1",
        *codes.begin());
  }
  if (codes.size() > kMaxClasses)
    throw InputError("there are {} classes, and the limit is {}", codes.size(), kMaxClasses);
  return {codes.begin(), codes.end()};
}

/// Those that every cloud has, and that vary.
std::vector<AttributeRange> shared_attributes(std::span<const LabelledCloud> clouds,
                                              const std::vector<std::string>& ignored) {
  std::vector<AttributeRange> ranges;
  for (const Attribute& candidate : clouds[0].cloud.attributes) {
    const auto has_it = [&](const LabelledCloud& each) { return each.cloud.attribute(candidate.name) != nullptr; };
    if (std::ranges::count(ignored, candidate.name) > 0 || !std::ranges::all_of(clouds, has_it)) continue;
    Features column{.dimension = 1};
    for (const LabelledCloud& each : clouds) {
      std::ranges::copy_if(each.cloud.attribute(candidate.name)->values, std::back_inserter(column.values),
                           [](float value) { return std::isfinite(value); });
    }
    const Standardiser fitted = Standardiser::fit(column);
    if (fitted.gain[0] > 0) ranges.push_back({candidate.name, fitted.mean[0], 1 / fitted.gain[0]});
  }
  return ranges;
}

double usual_spacing(std::span<const Source> sources) {
  std::vector<double> spacings;
  for (const Source& source : sources) spacings.push_back(point_spacing(source.scan.points));
  std::erase(spacings, 0);
  if (spacings.empty()) throw InputError("all points are at the same place");
  std::ranges::sort(spacings);
  return spacings[spacings.size() / 2];
}

/// The size at which a voxel holds about two points, since finer ones would have few neighbours. It is smaller where
/// classes lie so close together, as grass does on the ground, that such voxels would mix them.
double choose_voxel_size(std::span<const Source> sources, double spacing, const Progress& progress) {
  constexpr double kMostPerNode = 1.8;
  constexpr double kFewestPerNode = 1.15;
  constexpr double kMostMixed = 0.004;
  constexpr std::size_t kMostSources = 8;
  const auto too_coarse = [&](double size) {
    double points = 0;
    double nodes = 0;
    double labelled = 0;
    double mixed = 0;
    for (std::size_t index = 0; index < sources.size(); index += 1 + sources.size() / kMostSources) {
      progress.check();
      const Source& source = sources[index];
      const Cells cells = Nodes::of({.points = source.scan.points}, size).cells;
      std::vector<int> first_of_node(cells.keys.size(), -1);
      nodes += static_cast<double>(first_of_node.size());
      for (int point = 0; point < std::ssize(source.labels); ++point) {
        if (cells.of_item[point] < 0) continue;
        int& first = first_of_node[cells.of_item[point]];
        if (first < 0) first = point;
        // Merged files repeat points, which says nothing of their scale.
        points += first == point || source.scan.points[first] != source.scan.points[point];
        if (source.labels[point] == kNoLabel || source.labels[first] == kNoLabel) continue;
        ++labelled;
        mixed += source.labels[first] != source.labels[point];
      }
    }
    return points > kMostPerNode * nodes || (points > kFewestPerNode * nodes && mixed > kMostMixed * labelled);
  };
  double low = spacing / 2;
  double high = 16 * spacing;
  for (int step = 0; step < 7; ++step) {
    const double middle = std::sqrt(low * high);
    (too_coarse(middle) ? high : low) = middle;
  }
  return high;
}

/// Whether a cloud is a survey from above, in metres: wide, and covered evenly. A scan from street level crowds around
/// its scanner, and sees too little ground behind things for heights above it to be sound.
bool is_airborne(const LabelledCloud& scan) {
  constexpr double kLeastWidthM = 15;
  constexpr double kColumnM = 2;
  constexpr double kLeastMedianOverMean = 0.5;
  const auto [low, high] = bounds_of(scan.cloud);
  if (std::max(high[0] - low[0], high[1] - low[1]) < kLeastWidthM) return false;
  std::map<std::pair<double, double>, double> columns;
  for (std::size_t point = 0; point < scan.codes.size(); ++point) {
    const Position& position = scan.cloud.positions[point];
    if (scan.cloud.usable(point)) ++columns[{std::floor(position[0] / kColumnM), std::floor(position[1] / kColumnM)}];
  }
  std::vector<double> counts;
  counts.reserve(columns.size());
  for (const auto& [place, count] : columns) counts.push_back(count);
  std::ranges::sort(counts);
  return counts[counts.size() / 2] * static_cast<double>(counts.size()) >
         kLeastMedianOverMean * std::reduce(counts.begin(), counts.end());
}

bool stands_on_ground(std::span<const LabelledCloud> clouds, const CloudModel& model) {
  constexpr double kMostVoxelM = 5;
  return !model.objects && model.voxel_size < kMostVoxelM &&
         2 * std::ranges::count_if(clouds, is_airborne) > std::ssize(clouds);
}

void build_on_ground(std::span<const LabelledCloud> clouds, Survey& survey, const Progress& progress) {
  survey.model.feature_groups.emplace_back(cloud_features::kGround);
  for_each_apart(clouds.size(), [&](std::size_t index) {
    Source& source = survey.sources[index];
    Preparation preparation = Preparation::of(clouds[index].cloud, survey.model, progress);
    source.scan = scan_of(clouds[index].cloud, survey.model, preparation);
    source.levels = std::move(preparation.levels);
    for (std::size_t point = 0; point < source.labels.size(); ++point) {
      if (source.levels.is_noise(point)) source.labels[point] = kNoLabel;
    }
  });
  survey.model.ground = ground_rules_for(survey.sources, survey.model);
}

/// Neighbouring points look alike, so scoring random ones would flatter the model.
bool hold_out(std::vector<Source>& sources, bool objects) {
  const bool whole_files = sources.size() >= (objects ? 3 : 2 * kHeldOutEvery);
  std::size_t turn = 0;
  for (Source& source : sources) {
    source.held_out.assign(source.labels.size(), whole_files && turn++ % kHeldOutEvery == 2);
    if (whole_files) continue;
    std::vector<int> labelled;
    for (int point = 0; point < std::ssize(source.labels); ++point) {
      if (source.labels[point] != kNoLabel) labelled.push_back(point);
    }
    if (kPatchyEvery * labelled.size() < source.labels.size()) continue;
    const std::size_t most = labelled.size() / 15;
    for (const std::vector<int>& block : split_into_blocks(source.scan.points, std::move(labelled), most)) {
      if (turn++ % kHeldOutEvery != 2) continue;
      for (const int point : block) source.held_out[point] = 1;
    }
  }
  return whole_files;
}

}  // namespace

Survey Survey::of(std::span<const LabelledCloud> clouds, const TrainingOptions& options, const Progress& progress) {
  Survey survey{{.preset = options.preset, .codes = codes_in(clouds)}, std::vector<Source>(clouds.size())};
  CloudModel& model = survey.model;
  model.objects =
      std::ranges::all_of(clouds, [](const LabelledCloud& each) { return is_closed(each.cloud.triangles); });
  model.feature_groups = {options.preset == Preset::kDefault ? cloud_features::kShape : cloud_features::kSpin};
  if (options.preset == Preset::kDefault) {
    model.attributes = shared_attributes(clouds, options.ignored);
    model.feature_groups.emplace_back(cloud_features::kAnySensor);
  }

  for_each_apart(clouds.size(), [&](std::size_t index) {
    const auto& [cloud, codes] = clouds[index];
    Source& source = survey.sources[index];
    source.scan = scan_of(cloud, model, Preparation::of(cloud, model, progress));
    for (std::size_t point = 0; point < codes.size(); ++point) {
      const auto label = std::ranges::lower_bound(model.codes, codes[point]) - model.codes.begin();
      source.labels.push_back(codes[point] >= 0 && cloud.usable(point) ? static_cast<Label>(label) : kNoLabel);
    }
  });
  model.spacing = usual_spacing(survey.sources);
  model.voxel_size =
      options.voxel_size ? *options.voxel_size : choose_voxel_size(survey.sources, model.spacing, progress);
  if (options.preset == Preset::kDefault && stands_on_ground(clouds, model)) build_on_ground(clouds, survey, progress);
  survey.held_out_files = hold_out(survey.sources, model.objects);
  return survey;
}

}  // namespace terracut
