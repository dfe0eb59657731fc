// CGAL's classification pipeline, as a peer: its point-based features at 5 scales, its random forest, and its graph cut
// with 12 neighbours, a strength of 0.2 and 4 subdivisions, in parallel. It is given x, y and z.
//
// cgal_peer train FOLDER MODEL
// cgal_peer classify FOLDER MODEL OUT
//
// THREADS in the environment limits its threads.
// It reads and writes files with terracut's own code, so that neither side gains there.

#include <CGAL/Classification.h>
#include <CGAL/Simple_cartesian.h>
#include <tbb/global_control.h>

#include <set>

#include "terracut/io/cloud_file.hpp"

namespace terracut {
namespace {

namespace cgal = CGAL::Classification;
using CgalKernel = CGAL::Simple_cartesian<double>;
using CgalPoints = std::vector<CgalKernel::Point_3>;
using PointMap = CGAL::Identity_property_map<CgalKernel::Point_3>;
constexpr std::size_t kScales = 5;

CgalPoints points_of(const CloudFile& file) {
  const Cloud cloud = file.read({.attributes = {}}).cloud;
  const Position corner = bounds_of(cloud).low;  // CGAL computes in floats.
  CgalPoints points;
  for (const auto& [x, y, z] : cloud.positions) points.emplace_back(x - corner[0], y - corner[1], z - corner[2]);
  return points;
}

struct Described {
  CgalPoints points;
  cgal::Point_set_feature_generator<CgalKernel, CgalPoints, PointMap> generator;
  cgal::Feature_set features;

  /// A negative voxel size lets CGAL choose.
  Described(const CloudFile& file, float voxel_size)
      : points(points_of(file)), generator(points, PointMap(), kScales, voxel_size) {
    features.begin_parallel_additions();
    generator.generate_point_based_features(features);
    features.end_parallel_additions();
  }
};

/// A feature's values for the points of all training files, so that one forest sees them all.
class Column : public cgal::Feature_base {
 public:
  explicit Column(std::vector<float> values) : values_(std::move(values)) {}
  float value(std::size_t point) override { return values_[point]; }

 private:
  std::vector<float> values_;
};

void add_labels(const std::vector<Code>& codes, cgal::Label_set& labels) {
  for (const Code code : codes) labels.add(std::to_string(code).c_str());
}

void train(const Path& folder, const Path& model) {
  float voxel_size = -1;
  std::vector<std::vector<float>> columns;
  std::vector<int> truth;
  for (const Path& path : list_files(folder, is_cloud_file)) {
    const CloudFile file(path);
    Described scan(file, voxel_size);
    voxel_size = scan.generator.grid_resolution();
    columns.resize(scan.features.size());
    for (std::size_t feature = 0; feature < columns.size(); ++feature) {
      for (std::size_t point = 0; point < file.size(); ++point)
        columns[feature].push_back(scan.features[feature]->value(point));
    }
    std::ranges::copy(file.read({.attributes = {}, .label_field = file.find_label_field("")}).codes,
                      std::back_inserter(truth));
  }
  const std::set<Code> distinct(truth.begin(), truth.end());
  const std::vector<Code> codes(distinct.upper_bound(0), distinct.end());
  for (int& label : truth) label = label > 0 ? static_cast<int>(std::ranges::find(codes, label) - codes.begin()) : -1;
  cgal::Label_set labels;
  add_labels(codes, labels);
  cgal::Feature_set features;
  for (std::vector<float>& column : columns) features.add<Column>(std::move(column));

  cgal::ETHZ::Random_forest_classifier forest(labels, features);
  forest.train<CGAL::Parallel_tag>(truth);
  std::ofstream out(model, std::ios::binary);
  out << voxel_size << ' ' << codes.size();
  for (const Code code : codes) out << ' ' << code;
  forest.save_configuration(out << '\n');
}

void classify(const Path& folder, const Path& model, const Path& out) {
  std::ifstream in(model, std::ios::binary);
  float voxel_size = 0;
  std::size_t classes = 0;
  in >> voxel_size >> classes;
  std::vector<Code> codes(classes);
  for (Code& code : codes) in >> code;
  cgal::Label_set labels;
  add_labels(codes, labels);
  const cgal::Feature_set none;
  cgal::ETHZ::Random_forest_classifier saved(labels, none);
  saved.load_configuration(in.ignore());

  for (const Path& path : list_files(folder, is_cloud_file)) {
    const CloudFile file(path);
    const Described scan(file, voxel_size);
    const cgal::ETHZ::Random_forest_classifier forest(saved, scan.features);
    std::vector<int> found(file.size(), -1);
    cgal::classify_with_graphcut<CGAL::Parallel_tag>(
        scan.points, PointMap(), labels, forest, scan.generator.neighborhood().k_neighbor_query(12), 0.2F, 4, found);
    for (int& label : found) label = codes.at(label);
    file.write(out / path.filename(), {file.find_label_field(""), std::ranges::max(found),
                                       [&](std::size_t point, Code /*before*/) { return found[point]; }});
  }
}

}  // namespace
}  // namespace terracut

int main(int count, char** arguments) try {
  const char* threads = std::getenv("THREADS");
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  threads != nullptr ? std::stoul(threads) : 4096);
  const bool training = count == 4 && std::string_view(arguments[1]) == "train";
  terracut::require(training || count == 5,
                    "usage: cgal_peer train FOLDER MODEL | cgal_peer classify FOLDER MODEL OUT");
  training ? terracut::train(arguments[2], arguments[3]) : terracut::classify(arguments[2], arguments[3], arguments[4]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
