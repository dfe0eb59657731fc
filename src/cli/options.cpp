#include "options.hpp"

namespace terracut {

template <class Value, class Target>
void add_choice(CLI::App& command, const std::string& name, Target& target, std::map<std::string, Value> choices,
                const std::string& help) {
  const auto choose = [&target, choices](const std::string& word) { target = choices.at(word); };
  command.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(choices, CLI::ignore_case));
}

/// CLI11 would split a path at its blanks.
CLI::Option* add_path(CLI::App& command, const std::string& name, Path& target, const std::string& help) {
  return command
      .add_option_function<std::string>(
          name, [&target](const std::string& path) { target = path; }, help)
      ->type_name("PATH");
}

CLI::Option* add_paths(CLI::App& command, const std::string& name, std::vector<Path>& target, const std::string& help) {
  const auto take = [&target](const std::vector<std::string>& paths) { target.assign(paths.begin(), paths.end()); };
  return command.add_option_function<std::vector<std::string>>(name, take, help)->type_name("PATH");
}

void add_recording_options(CLI::App& command, RecordingOptions& layout) {
  command.option_defaults()->group("Recording");
  add_paths(command, "--calib", layout.calibration, "A calibration: one file, two, or their folder");
  command.add_flag("--rectified", layout.rectified, "The images are rectified already");
  command
      .add_option_function<std::array<double, 4>>(
          "--intrinsics", [&](const auto& lens) { layout.intrinsics = lens; }, "In pixels, in place of a calibration")
      ->delimiter(',')
      ->type_name("FX,FY,CX,CY");
  command.add_option("--baseline", layout.baseline_m, "Between the two cameras")->type_name("METRES");

  command.add_option("--depth-scale", layout.metres_per_depth_unit,
                     "Metres per unit of depth (0.001, or 1 for floats)");
  command.add_option("--pair-within", layout.pair_within_s, "How far apart a bag's two images of one frame may be")
      ->type_name("SECONDS")
      ->capture_default_str();
  add_path(command, "--left", layout.left, "The folder or topic of  left images");
  add_path(command, "--right", layout.right, "The folder or topic of  right images");
  add_path(command, "--rgb", layout.rgb, "The folder or topic of  colour images");
  add_path(command, "--depth", layout.depth, "The folder or topic of  depth images");
  add_path(command, "--disparity", layout.disparity, "The folder of disparity images");
}

void add_camera_options(CLI::App& command, RecordingOptions& layout, SegmenterOptions& segmenter, Path& body_mask) {
  add_recording_options(command, layout);
  command.add_option("--max-range", segmenter.max_range_m, "Discard all depth beyond this")->type_name("METRES");
  command.option_defaults()->group("Robot");
  Robot& robot = segmenter.robot;
  command.add_option("--step", robot.step_m, "The highest edge that it can cross")
      ->type_name("METRES")
      ->capture_default_str();
  command.add_option("--slope", robot.slope_degrees, "The steepest slope that it can take")
      ->type_name("DEGREES")
      ->capture_default_str();
  command.add_option("--clearance", robot.clearance_m, "What hangs higher does not block the map")
      ->type_name("METRES")
      ->capture_default_str();
  command.add_option("--camera-height", robot.mounting.height_m, "Above the ground")->type_name("METRES");
  command.add_option("--camera-pitch", robot.mounting.pitch_down_degrees, "Down from level")->type_name("DEGREES");
  add_path(command, "--body-mask", body_mask, "A PNG that is not 0 where the camera sees the robot itself");
  command.option_defaults()->group("Options");
}

void add_code_options(CLI::App& command, CodeRules& rules) {
  command.add_option("--label-field", rules.label_field, "The field of a cloud that holds its labels");
  add_list(command, "--unlabelled", rules.unlabelled, "Codes that mean no label (0), or -1 for none")
      ->type_name("CODES");
  const auto merge = [&rules](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      std::istringstream words(pair);
      Code from = -1;
      Code to = -1;
      char colon = 0;
      if (!(words >> from >> colon >> to) || colon != ':' || !words.eof() || std::min(from, to) < 0) {
        throw CLI::ValidationError("--merge", "'" + pair + "' is not FROM:TO, such as 3:5");
      }
      rules.merged[from] = to;
    }
  };
  command.add_option_function<std::vector<std::string>>("--merge", merge, "Read one code as another")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("FROM:TO,...");
}

void add_units(CLI::App& command, std::optional<Units>& units) {
  const auto take = [&units](const std::string& names) {
    try {
      units = Units::named(names);
    } catch (const ArgumentError& error) {
      throw CLI::ValidationError("--units", error.what());
    }
  };
  command
      .add_option_function<std::string>("--units", take,
                                        "Of a cloud's coordinates, such as ft or m,us-ft (those of its CRS, or m)")
      ->type_name("XY[,Z]");
}

void add_segmenter_options(CLI::App& command, RunOptions& options) {
  add_path(command, "--model", options.model, "Start from this model");
  command.add_flag_callback(
      "--freeze", [&options] { options.segmenter.learning = false; }, "Do not learn");
  command
      .add_option("--map-resolution", options.map.resolution_m, "The side of a cell (0.05, or 0.1 for a high camera)")
      ->type_name("METRES");
  command.add_option("--map-confidence", options.map.least_confidence, "What appearance needs to go on the map")
      ->capture_default_str();
  const std::map<std::string, Part> parts = {{"surface", Part::kSurface},     {"geometry", Part::kGeometry},
                                             {"edges", Part::kEdges},         {"replay", Part::kReplay},
                                             {"shrinking", Part::kShrinking}, {"position", Part::kPosition},
                                             {"horizon", Part::kHorizon},     {"variation", Part::kVariation}};
  // Hidden, since only the benchmarks have a use for a worse model.
  add_list(command, "--without", options.segmenter.without, "")->transform(CLI::CheckedTransformer(parts))->group("");
  command.add_option("--slack-penalty", options.segmenter.slack_penalty,
                     "C: a larger one follows the teacher more closely");
  add_camera_options(command, options.layout, options.segmenter, options.body_mask);
}

void add_training_options(CLI::App& command, TrainOptions& options) {
  TrainingOptions& training = options.training;
  add_code_options(command, options.codes);
  add_units(command, options.units);
  add_list(command, "--features", options.features, "Further fields of clouds to learn from")->type_name("NAMES");
  add_list(command, "--ignore", training.ignored, "Attributes of clouds not to learn from")
      ->check(CLI::IsMember(std::vector<std::string>(kAttributeNames.begin(), kAttributeNames.end())));
  command.add_option("--slack-penalty", training.slack_penalty, "C: a larger one fits the labels more closely");
  add_choice<Kernel>(command, "--kernel", training.kernel,
                     {{"linear", Kernel::kLinear}, {"quadratic", Kernel::kQuadratic}, {"rbf", Kernel::kRbf}},
                     "Node scores of the published model for clouds (linear)");
  add_choice<Solver>(command, "--solver", training.solver, {{"subgradient", Solver::kSubgradient}, {"qp", Solver::kQp}},
                     "How to train that model (subgradient). qp is for small scenes");
}

void add_classifier_options(CLI::App& command, ClassifierOptions& options) {
  command
      .add_option("--tile-points", options.tile_points,
                  "A larger cloud goes in tiles of about this many, which sets the memory")
      ->check(CLI::Range(std::size_t{1000}, kMaxCutNodes))
      ->capture_default_str();
  add_choice<InferenceMethod>(
      command, "--inference", options.inference,
      {{"cut", InferenceMethod::kCut}, {"lp", InferenceMethod::kLp}, {"none", InferenceMethod::kNone}},
      "For clouds (cut). lp is for small scenes, and none leaves the edges out");
}

void add_shared_options(CLI::App& command, std::optional<Preset>& preset, std::uint64_t& seed, int& threads) {
  add_choice<Preset>(command, "--preset", preset,
                     {{"default", Preset::kDefault}, {"classic", Preset::kClassic}, {"baseline", Preset::kBaseline}},
                     "Our best, the published model, or its baseline");
  command.add_option("--threads", threads, "How many to use (all)")->check(CLI::Range(1, 4096));
  command.add_option("--seed", seed, "For all that is random (0)");
}

}  // namespace terracut
