#include "terracut/cli/commands.hpp"

#include <CLI/CLI.hpp>

#include "terracut/jobs/classify.hpp"
#include "terracut/jobs/demo.hpp"
#include "terracut/jobs/describe.hpp"
#include "terracut/jobs/evaluate.hpp"
#include "terracut/jobs/run.hpp"
#include "terracut/jobs/train.hpp"

namespace terracut {
namespace {

struct Common {
  std::optional<Preset> preset;
  std::uint64_t seed = 0;
  Extensions extensions;
};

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

template <class Value>
CLI::Option* add_list(CLI::App& command, const std::string& name, std::vector<Value>& target, const std::string& help) {
  return command.add_option(name, target, help)->delimiter(',')->allow_extra_args(false);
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

using Job = std::function<Summary(const Progress&, const Common&)>;

Job add_demo(CLI::App& command) {
  auto options = std::make_shared<DemoOptions>();
  add_path(command, "--out", options->out, "Where to write (terracut-demo)");
  return [options](const Progress& progress, const Common& common) {
    return demo({options->out, common.preset.value_or(options->preset), common.seed}, progress);
  };
}

Job add_run(CLI::App& command) {
  auto options = std::make_shared<RunOptions>();
  add_path(command, "recording", options->recording,
           "A folder of stereo or depth frames, a side-by-side video, or a ROS bag")
      ->required();
  add_path(command, "--out", options->out, "The folder to write to")->required();
  add_list(command, "--write", options->write, "What to write (mask,overlay)")->check(CLI::IsMember(output_kinds()));
  add_path(command, "--model", options->model, "Start from this model");
  add_path(command, "--save", options->save, "Save the model here");
  command.add_flag_callback(
      "--freeze", [options] { options->segmenter.learning = false; }, "Do not learn");
  command
      .add_option("--map-resolution", options->map.resolution_m, "The side of a cell (0.05, or 0.1 for a high camera)")
      ->type_name("METRES");
  command.add_option("--map-confidence", options->map.least_confidence, "What appearance needs to go on the map")
      ->capture_default_str();
  const std::map<std::string, Part> parts = {{"surface", Part::kSurface},     {"geometry", Part::kGeometry},
                                             {"edges", Part::kEdges},         {"replay", Part::kReplay},
                                             {"shrinking", Part::kShrinking}, {"position", Part::kPosition},
                                             {"horizon", Part::kHorizon},     {"variation", Part::kVariation}};
  // Hidden, since only the benchmarks have a use for a worse model.
  add_list(command, "--without", options->segmenter.without, "")->transform(CLI::CheckedTransformer(parts))->group("");
  command.add_option("--epochs", options->epochs, "Passes over the recording (1)");
  command.add_option("--slack-penalty", options->segmenter.slack_penalty,
                     "C: a larger one follows the teacher more closely");
  add_camera_options(command, options->layout, options->segmenter, options->body_mask);
  return [options](const Progress& progress, const Common& common) {
    options->preset = common.preset;
    options->seed = common.seed;
    options->layout.open_bag = common.extensions.open_bag;
    options->open_bag_writer = common.extensions.open_bag_writer;
    return run(*options, progress);
  };
}

Job add_train(CLI::App& command) {
  auto options = std::make_shared<TrainOptions>();
  TrainingOptions& training = options->training;
  add_paths(command, "inputs", options->inputs, "Labelled clouds, images with --labels, or recordings")->required();
  add_path(command, "--out", options->out, "The model to write")->required();
  add_path(command, "--labels", options->labels, "A folder of PNGs named as the images are, with 0 for unlabelled");
  add_code_options(command, options->codes);
  add_units(command, options->units);
  add_list(command, "--features", options->features, "Further fields of clouds to learn from")->type_name("NAMES");
  add_list(command, "--ignore", training.ignored, "Attributes of clouds not to learn from")
      ->check(CLI::IsMember(std::vector<std::string>(kAttributeNames.begin(), kAttributeNames.end())));
  command.add_option("--slack-penalty", training.slack_penalty, "C: a larger one fits the labels more closely");
  add_choice<Kernel>(command, "--kernel", training.kernel,
                     {{"linear", Kernel::kLinear}, {"quadratic", Kernel::kQuadratic}, {"rbf", Kernel::kRbf}},
                     "Node scores of the published model for clouds (linear)");
  add_choice<Solver>(command, "--solver", training.solver, {{"subgradient", Solver::kSubgradient}, {"qp", Solver::kQp}},
                     "How to train that model (subgradient). qp is for small scenes");
  add_camera_options(command, options->layout, options->segmenter, options->body_mask);
  return [options](const Progress& progress, const Common& common) {
    options->training.preset = common.preset.value_or(options->training.preset);
    options->training.seed = common.seed;
    options->layout.open_bag = common.extensions.open_bag;
    return train(*options, progress);
  };
}

Job add_classify(CLI::App& command) {
  auto options = std::make_shared<ClassifyOptions>();
  add_paths(command, "inputs", options->inputs, "Clouds or images, or folders of them")->required();
  add_path(command, "--model", options->model, "From train, or from run --save")->required();
  add_path(command, "--out", options->out, "The folder to write to")->required();
  command.add_flag("--confidence", options->confidence, "Add a confidence field, or write confidence/ for images");
  command.add_flag("--colours,--colors", options->colours, "Write colours/, with copies in class colours for viewing");
  command.add_option("--label-field", options->label_field,
                     "The field to write (the one that held the training labels)");
  add_units(command, options->units);
  command
      .add_option("--tile-points", options->classifier.tile_points,
                  "A larger cloud goes in tiles of about this many, which sets the memory")
      ->check(CLI::Range(std::size_t{1000}, kMaxCutNodes))
      ->capture_default_str();
  add_list(command, "--keep", options->keep, "Points with these codes keep them")->type_name("CODES");
  add_list(command, "--only", options->only, "Only points with these codes may change")->type_name("CODES");
  add_choice<InferenceMethod>(
      command, "--inference", options->classifier.inference,
      {{"cut", InferenceMethod::kCut}, {"lp", InferenceMethod::kLp}, {"none", InferenceMethod::kNone}},
      "For clouds (cut). lp is for small scenes, and none leaves the edges out");
  auto scheduler = std::make_shared<std::string>();
  command.add_option("--scheduler", *scheduler, "Spread the files over the Dask cluster that has this scheduler")
      ->type_name("ADDRESS");
  return [options, scheduler](const Progress& progress, const Common& common) {
    if (!scheduler->empty() && !common.extensions.dispatcher_for) {
      throw MissingLibrary(
          "--scheduler needs terracut's Python package. Install it with 'pip install .' in the source folder, and use "
          "the terracut command that it brings");
    }
    if (!scheduler->empty()) options->dispatch = common.extensions.dispatcher_for(*scheduler, progress);
    options->preset = common.preset;
    options->classifier.seed = common.seed;
    return classify(*options, progress);
  };
}

Job add_eval(CLI::App& command) {
  auto options = std::make_shared<EvaluateOptions>();
  add_path(command, "--truth", options->truth, "A label image or cloud, or a folder of them")->required();
  add_path(command, "--result", options->result, "The same, or the output folder of a run")->required();
  command.add_option("--result-field", options->result_field,
                     "The field that classify wrote, if it is not --label-field");
  add_path(command, "--images", options->images, "The pictures to draw errors on");
  add_path(command, "--out", options->out, "A folder for eval.html and errors/ (eval.html alone, beside the result)");
  add_code_options(command, options->codes);
  return [options](const Progress& progress, const Common& /*common*/) { return evaluate(*options, progress); };
}

Job add_info(CLI::App& command) {
  auto paths = std::make_shared<std::vector<Path>>();
  auto layout = std::make_shared<RecordingOptions>();
  add_paths(command, "path", *paths, "A model, cloud, image, recording or calibration, which may be two files")
      ->required();
  add_recording_options(command, *layout);
  return [paths, layout](const Progress& progress, const Common& common) {
    layout->open_bag = common.extensions.open_bag;
    return describe(*paths, *layout, progress);
  };
}

void add_common_options(CLI::App& command, Common& common, Invocation& invocation) {
  command.option_defaults()->group("Common");
  add_choice<Preset>(command, "--preset", common.preset,
                     {{"default", Preset::kDefault}, {"classic", Preset::kClassic}, {"baseline", Preset::kBaseline}},
                     "Our best, the published model, or its baseline");
  command.add_option("--threads", invocation.threads, "How many to use (all)")->check(CLI::Range(1, 4096));
  command.add_option("--seed", common.seed, "For all that is random (0)");
  command.add_flag("--json", invocation.json, "Print one JSON object");
  command.add_flag("--quiet", invocation.quiet, "Show no progress");
}

}  // namespace

Invocation parse_arguments(std::vector<std::string> arguments, const Extensions& extensions) {
  Invocation invocation;
  Common common{.extensions = extensions};
  CLI::App app("Tells ground from everything else, in camera images and in 3D scans.", "terracut");
  app.set_version_flag("--version", "terracut " TERRACUT_VERSION);
  app.require_subcommand(1);
  add_common_options(app, common, invocation);

  const auto add = [&](const std::string& name, const std::string& help, Job (*add_options)(CLI::App&)) {
    CLI::App& command = *app.add_subcommand(name, help);
    command.option_defaults()->group("Options");
    const Job job = add_options(command);
    add_common_options(command, common, invocation);
    command.callback(
        [&, job] { invocation.job = [job, common](const Progress& progress) { return job(progress, common); }; });
  };
  add("demo", "Run everything on made-up scenes", add_demo);
  add("run", "Label a recording, learning from its depth on the way", add_run);
  add("train", "Learn a model from clouds, images or recordings", add_train);
  add("classify", "Label clouds or images with a model", add_classify);
  add("eval", "Score a result against the truth", add_eval);
  add("info", "Describe a file or a recording", add_info);
  const bool bare = arguments.empty();
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    std::ostringstream reply;
    const bool wrong = app.exit(error, reply, reply) != 0;
    return {.reply = bare ? app.help() : reply.str(), .wrong_usage = wrong};
  }
  return invocation;
}

}  // namespace terracut
