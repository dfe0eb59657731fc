#include "options/tables.hpp"

namespace terracut {
namespace {

using namespace option_groups;

template <class Target>
Option make_preset_option(Target& preset) {
  return {"preset",
          choice_of<Preset>(
              preset, {{"default", Preset::kDefault}, {"classic", Preset::kClassic}, {"baseline", Preset::kBaseline}}),
          "", "Our best, the published model, or its baseline"};
}

void add_robot_options(Options& options, SegmenterOptions& segmenter, Path& body_mask) {
  Robot& robot = segmenter.robot;
  add_group(options, kSensor, {{"max-range", &segmenter.max_range_m, "METRES", "Discard all range beyond this"}});
  add_group(
      options, kRobot,
      {
          {"step", &robot.step_m, "METRES", "The highest edge that it can cross"},
          {"slope", &robot.slope_degrees, "DEGREES", "The steepest slope that it can take"},
          {"clearance", &robot.clearance_m, "METRES", "What hangs higher does not block the map"},
          {"camera-height", &robot.mounting.height_m, "METRES", "Above the ground that it stands on"},
          {"camera-pitch", &robot.mounting.pitch_down_degrees, "DEGREES", "Down from level"},
          {"upside-down", &robot.mounting.upside_down, "", "The camera is mounted upside down. Poses also show that"},
          {"body-mask", &body_mask, "PNG", "Not 0 where the camera sees the robot itself"},
      });
}

}  // namespace

Option preset_option(std::optional<Preset>& preset) { return make_preset_option(preset); }
Option preset_option(Preset& preset) { return make_preset_option(preset); }
Option threads_option(int& threads) { return {"threads", &threads, "N", "How many to use, or 0 for all"}; }
Option seed_option(std::uint64_t& seed) { return {"seed", &seed, "N", "For all that is random"}; }
Option config_option(Path& config) { return {"config", &config, "FILE", "A YAML file of options, such as a robot's"}; }

Option units_option(std::optional<Units>& units) {
  return {"units", &units, "XY[,Z]", "Of a cloud's coordinates, such as ft or m,us-ft (those of its CRS, or m)"};
}

void add_options(Options& options, RecordingOptions& layout) {
  add_group(
      options, kRecording,
      {
          {"left", &layout.left, "NAME", "The folder or topic of left images"},
          {"right", &layout.right, "NAME", "The folder or topic of right images"},
          {"rgb", &layout.rgb, "NAME", "The folder or topic of colour images"},
          {"depth", &layout.depth, "NAME", "The folder or topic of depth images"},
          {"disparity", &layout.disparity, "NAME", "The folder of disparity images"},
          {"lidar", &layout.lidar, "NAME", "The folder or topic of lidar sweeps, to teach in place of stereo or depth"},
          {"pair-within", &layout.pair_within_s, "SECONDS", "How far apart a bag's two messages of one frame may be"},
      });
}

void add_options(Options& options, SensorOptions& sensor) {
  add_group(
      options, kSensor,
      {
          {"calib", &sensor.calibration, "PATH", "A calibration: one file, two, or their folder"},
          {"intrinsics", &sensor.intrinsics, "FX,FY,CX,CY", "In pixels, in place of a calibration"},
          {"baseline", &sensor.baseline_m, "METRES", "Between the two cameras, in place of the calibration's"},
          {"rectified", &sensor.rectified, "", "The images are rectified already"},
          {"aligned", &sensor.aligned, "", "ROS depth is aligned with the colour image, whatever its frame id says"},
          {"depth-scale", &sensor.metres_per_depth_unit, "METRES", "In a unit of depth (0.001, or 1 for floats)"},
          {"lidar-pose", &sensor.lidar_pose, "X,Y,Z,QX,QY,QZ,QW",
           "The lidar's place, in the left camera's optical frame"},
      });
}

void add_options(Options& options, CodeRules& rules) {
  add_group(options, kClouds,
            {{"label-field", &rules.label_field, "NAME", "The field of a cloud that holds its labels"}});
  add_group(options, kLabels,
            {
                {"unlabelled", &rules.unlabelled, "CODES", "Codes that mean no label, or -1 for none"},
                {"merge", &rules.merged, "FROM:TO,...", "Read one code as another"},
            });
}

Options options_of(CameraOptions& camera) {
  Options options;
  add_group(
      options, kLearning,
      {
          {"model", &camera.model, "FILE", "Start from this model"},
          {"freeze", &camera.segmenter.frozen, "", "Do not learn"},
          preset_option(camera.preset),
          {"slack-penalty", &camera.segmenter.slack_penalty, "C", "A larger one follows the teacher more closely"},
      });
  add_options(options, camera.sensor);
  add_robot_options(options, camera.segmenter, camera.body_mask);
  add_group(
      options, kMap,
      {
          {"map-resolution", &camera.map.resolution_m, "METRES", "The side of a cell (0.05, or 0.1 for a high camera)"},
          {"map-confidence", &camera.map.least_confidence, "SHARE", "What appearance needs to go on the map"},
      });
  return options;
}

Options options_of(TrainOptions& train) {
  TrainingOptions& training = train.training;
  Options options;
  add_group(options, kLearning,
            {
                preset_option(training.preset),
                {"slack-penalty", &training.slack_penalty, "C", "A larger one fits the labels more closely"},
            });
  add_options(options, train.codes);
  add_group(
      options, kClouds,
      {
          units_option(train.units),
          {"features", &train.features, "NAMES", "Further fields to learn from"},
          {"learn-unclassified", &train.learn_unclassified, "",
           "Learn LAS code 1 as a class, even around a few labelled patches"},
          {.name = "ignore",
           .target = &training.ignored,
           .value_name = "NAMES",
           .help = "Attributes not to learn from",
           .allowed = {kAttributeNames.begin(), kAttributeNames.end()}},
          {"kernel",
           choice_of<Kernel>(training.kernel,
                             {{"linear", Kernel::kLinear}, {"quadratic", Kernel::kQuadratic}, {"rbf", Kernel::kRbf}}),
           "", "Node scores of the published model"},
          {"solver", choice_of<Solver>(training.solver, {{"subgradient", Solver::kSubgradient}, {"qp", Solver::kQp}}),
           "", "How to train that model. qp is for small scenes"},
      });
  add_options(options, train.layout);
  add_options(options, train.sensor);
  add_robot_options(options, train.segmenter, train.body_mask);
  return options;
}

Options options_of(TerrainOptions& terrain) {
  using enum ScanKind;
  return {
      {"resolution", &terrain.resolution_m, "METRES", "The size of the rasters' cells (from the density)"},
      {"kind", choice_of<ScanKind>(terrain.kind, {{"auto", kAuto}, {"survey", kSurvey}, {"sweep", kSweep}}), "",
       "A sweep is one turn of a lidar that is at the origin"},
      {"tile-size", &terrain.tile_m, "METRES", "The side of a tile, which sets the memory"},
  };
}

Options options_of(ClassifierOptions& classifier) {
  using enum InferenceMethod;
  Options options;
  add_group(
      options, kClouds,
      {
          {"tile-points", &classifier.tile_points, "N",
           "A larger cloud goes in tiles of about this many, which sets the memory"},
          {"inference", choice_of<InferenceMethod>(classifier.inference, {{"cut", kCut}, {"lp", kLp}, {"none", kNone}}),
           "", "lp is for small scenes, and none leaves the edges out"},
      });
  return options;
}

}  // namespace terracut
