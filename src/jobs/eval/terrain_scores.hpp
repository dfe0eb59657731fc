#pragma once

#include "common/inputs.hpp"
#include "terracut/cloud/terrain_error.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/jobs/evaluate.hpp"
#include "terracut/report/page.hpp"

namespace terracut {

/// How far the terrain through a result's code 2 lies from the truth. All figures are in metres.
class TerrainScores {
 public:
  /// `options` and `progress` must outlive it.
  TerrainScores(const EvaluateOptions& options, const Progress& progress) : options_(options), progress_(progress) {}

  /// For that many points. A large one puts them aside in the system's folder for temporary files.
  static TerrainComparison new_comparison(std::size_t points);
  /// In metres.
  static std::vector<Position> ground_in(const LabelledCloud& part, const CodeRules& rules, const Units& units);

  void add_file(const Path& name, TerrainComparison& comparison, bool pictured);
  /// Against the ground of all results together.
  void add_check_points(std::span<const Input> results);

  bool empty() const { return files_.empty() && check_points_.empty(); }
  void add_to(Summary& summary) const;
  void add_to(Page& page) const;

 private:
  struct File {
    std::string name;
    HeightErrors errors;
    cv::Mat3b picture;
  };
  struct CheckPoint {
    Position position;  ///< As its file gives it.
    float error_m;
  };

  Table by_file() const;
  HeightErrors all_files() const;
  Json check_point_figures() const;
  std::string check_point_headline() const;

  const EvaluateOptions& options_;
  const Progress& progress_;
  std::vector<File> files_;
  std::vector<CheckPoint> check_points_;
};

}  // namespace terracut
