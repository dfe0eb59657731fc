#include "terracut/cli/commands.hpp"

#include "options.hpp"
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
  add_path(command, "--save", options->save, "Save the model here");
  add_segmenter_options(command, *options);
  command.add_option("--epochs", options->epochs, "Passes over the recording (1)");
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
  add_paths(command, "inputs", options->inputs, "Labelled clouds, images with --labels, or recordings")->required();
  add_path(command, "--out", options->out, "The model to write")->required();
  add_path(command, "--labels", options->labels, "A folder of PNGs named as the images are, with 0 for unlabelled");
  add_training_options(command, *options);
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
  add_classifier_options(command, options->classifier);
  add_list(command, "--keep", options->keep, "Points with these codes keep them")->type_name("CODES");
  add_list(command, "--only", options->only, "Only points with these codes may change")->type_name("CODES");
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
  add_shared_options(command, common.preset, common.seed, invocation.threads);
  command.add_flag("--json", invocation.json, "Print one JSON object");
  command.add_flag("--quiet", invocation.quiet, "Show no progress");
}

void parse_settings(CLI::App& app, std::vector<std::string> arguments) {
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    throw ArgumentError("{}", error.what());
  }
}

}  // namespace

CameraSettings parse_camera_settings(std::vector<std::string> arguments) {
  CameraSettings settings;
  CLI::App app;
  add_segmenter_options(app, settings.options);
  add_shared_options(app, settings.options.preset, settings.options.seed, settings.threads);
  parse_settings(app, std::move(arguments));
  return settings;
}

CloudSettings parse_cloud_settings(std::vector<std::string> arguments) {
  CloudSettings settings;
  std::optional<Preset> preset;
  CLI::App app;
  add_training_options(app, settings.training);
  add_classifier_options(app, settings.classifier);
  add_shared_options(app, preset, settings.classifier.seed, settings.threads);
  parse_settings(app, std::move(arguments));
  settings.training.training.preset = preset.value_or(Preset::kDefault);
  settings.training.training.seed = settings.classifier.seed;
  return settings;
}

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
