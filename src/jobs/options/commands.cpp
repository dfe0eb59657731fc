#include "terracut/jobs/commands.hpp"

#include "options/tables.hpp"
#include "terracut/jobs/demo.hpp"
#include "terracut/jobs/describe.hpp"
#include "terracut/jobs/evaluate.hpp"
#include "terracut/jobs/ground.hpp"

namespace terracut {
namespace {

using namespace option_groups;
using Common = Command::Common;
using enum Option::Use;

void append(Options& options, Options more) { std::ranges::move(more, std::back_inserter(options)); }

Option scheduler_option(std::string& scheduler) {
  return {"scheduler", &scheduler, "ADDRESS", "Spread the files over the Dask cluster that has this scheduler"};
}

Dispatcher dispatcher_for(const std::string& scheduler, const Extensions& extensions, const Progress& progress) {
  if (scheduler.empty()) return {};
  if (extensions.dispatcher_for) return extensions.dispatcher_for(scheduler, progress);
  throw MissingLibrary(
      "--scheduler needs terracut's Python package. Install it with 'pip install .' in the source folder, and use "
      "the terracut command that it brings");
}

Command demo_command() {
  auto state = std::make_shared<DemoOptions>();
  return {"demo",
          "Run everything on made-up scenes",
          {{"out", &state->out, "DIR", "Where to write"}, preset_option(state->preset)},
          [state](const Common& common, const Extensions& /*extensions*/, const Progress& progress) {
            state->seed = common.seed;
            return demo(*state, progress);
          }};
}

Command run_command() {
  auto state = std::make_shared<RunOptions>();
  Options options = {
      {"recording", &state->recording, "PATH", "A folder of stereo or depth frames, a side-by-side video, or a ROS bag",
       kPositional},
      {"out", &state->out, "DIR", "The folder to write to", kRequired},
      {.name = "write",
       .target = &state->write,
       .value_name = "KINDS",
       .help = "What to write",
       .allowed = output_kinds()},
      {"view", &state->view, "", "Show the image, the map and the cloud live, in Rerun"},
  };
  add_options(options, state->layout);
  add_group(options, kRecording,
            {{"poses", &state->layout.poses, "FILE|none",
              "The camera's poses (poses.txt, or a bag's TF). For a bag, also a TF frame or an Odometry topic"}});
  append(options, options_of(state->camera));
  add_group(options, kLearning,
            {{"save", &state->save, "FILE", "Save the model here"},
             {"epochs", &state->epochs, "N", "Passes over the recording"}});
  return {"run", "Label a recording and map it, learning from its range on the way", options,
          [state](const Common& common, const Extensions& extensions, const Progress& progress) {
            state->camera.seed = common.seed;
            state->layout.open_bag = extensions.open_bag;
            state->open_bag_writer = extensions.open_bag_writer;
            state->open_viewer = extensions.open_viewer;
            return run(*state, progress);
          }};
}

Command ground_command() {
  auto state = std::make_shared<GroundOptions>();
  auto scheduler = std::make_shared<std::string>();
  Options options = {
      {"inputs", &state->inputs, "PATH", "Clouds, or folders of them", kPositional},
      {"out", &state->out, "DIR", "The folder to write to", kRequired},
      {.name = "write",
       .target = &state->write,
       .value_name = "KINDS",
       .help = "What to write",
       .allowed = ground_outputs()},
      {"label-field", &state->label_field, "NAME", "The field to write (the file's usual one)"},
      units_option(state->units),
      scheduler_option(*scheduler),
  };
  append(options, options_of(state->terrain));
  return {"ground", "Find the ground in clouds with no labels, and make terrain models", options,
          [state, scheduler](const Common& /*common*/, const Extensions& extensions, const Progress& progress) {
            state->dispatch = dispatcher_for(*scheduler, extensions, progress);
            return ground(*state, progress);
          }};
}

Command train_command() {
  auto state = std::make_shared<TrainOptions>();
  Options options = {
      {"inputs", &state->inputs, "PATH", "Labelled clouds, images with --labels, or recordings", kPositional},
      {"out", &state->out, "FILE", "The model to write", kRequired},
      {"labels", &state->labels, "DIR", "PNGs named as the images are, or labelled pieces of the clouds"},
  };
  append(options, options_of(*state));
  return {"train", "Learn a model from clouds, images or recordings", options,
          [state](const Common& common, const Extensions& extensions, const Progress& progress) {
            state->training.seed = common.seed;
            state->layout.open_bag = extensions.open_bag;
            return train(*state, progress);
          }};
}

Command classify_command() {
  auto state = std::make_shared<ClassifyOptions>();
  auto scheduler = std::make_shared<std::string>();
  Options options = {
      {"inputs", &state->inputs, "PATH", "Clouds or images, or folders of them", kPositional},
      {"model", &state->model, "FILE", "From train, or from run --save (the built-in ASPRS classes)"},
      {"out", &state->out, "DIR", "The folder to write to", kRequired},
      {"confidence", &state->confidence, "", "Add a confidence field, or write confidence/ for images"},
      {"colours", &state->colours, "", "Write colours/, with copies in class colours for viewing"},
      scheduler_option(*scheduler),
      preset_option(state->preset),
  };
  add_group(
      options, kClouds,
      {
          {"label-field", &state->label_field, "NAME", "The field to write (the one that held the training labels)"},
          {"keep", &state->keep, "CODES", "Points with these codes keep them"},
          {"only", &state->only, "CODES", "Only points with these codes may change"},
          {"forbid", &state->classifier.forbidden, "CODES", "Give no point these classes"},
          {"remap", &state->remapped, "FROM:TO", "Write one class as another code"},
          {"vegetation-bands", &state->vegetation_bands_m, "METRES",
           "With no model: where low and medium vegetation end (0.5,1.5)"},
          {"suggest", &state->suggested, "N", "Write suggested/, with this many areas of each cloud to label next"},
          units_option(state->units),
      });
  append(options, options_of(state->classifier));
  return {"classify", "Label clouds or images with a model, or with the built-in classes", options,
          [state, scheduler](const Common& common, const Extensions& extensions, const Progress& progress) {
            state->dispatch = dispatcher_for(*scheduler, extensions, progress);
            state->classifier.seed = common.seed;
            return classify(*state, progress);
          }};
}

Command eval_command() {
  auto state = std::make_shared<EvaluateOptions>();
  Options options = {
      {"truth", &state->truth, "PATH", "A label image or cloud, or a folder of them"},
      {"result", &state->result, "PATH", "The same, or the output folder of a run", kRequired},
      {"images", &state->images, "DIR", "The pictures to draw errors on"},
      {"out", &state->out, "DIR", "A folder for eval.html and errors/ (eval.html alone, beside the result)"},
  };
  add_options(options, state->codes);
  add_group(
      options, kClouds,
      {{"result-field", &state->result_field, "NAME", "The field that classify wrote, if it is not --label-field"},
       {"terrain", &state->terrain, "", "Code 2 is ground: add the terrain error, as is always done for LAS"},
       {"check-points", &state->check_points, "FILE", "A table of surveyed x, y and z to check the terrain at"},
       units_option(state->units)});
  return {"eval", "Score a result against the truth", options,
          [state](const Common& /*common*/, const Extensions& /*extensions*/, const Progress& progress) {
            return evaluate(*state, progress);
          }};
}

Command info_command() {
  struct State {
    std::vector<Path> paths;
    RecordingOptions layout;
    SensorOptions sensor;
  };
  auto state = std::make_shared<State>();
  Options options = {{"path", &state->paths, "PATH",
                      "A model, cloud, image, recording or calibration, which may be two files", kPositional}};
  add_options(options, state->layout);
  add_options(options, state->sensor);
  return {"info", "Describe a file or a recording", options,
          [state](const Common& /*common*/, const Extensions& extensions, const Progress& progress) {
            state->layout.open_bag = extensions.open_bag;
            return describe(state->paths, state->layout, state->sensor, progress);
          }};
}

}  // namespace

Summary Command::start(const Extensions& extensions, const Progress& progress) {
  if (!common->config.empty()) apply_config(common->config, options);
  Summary summary;
  on_threads(common->threads, [&] { summary = job(*common, extensions, progress); });
  return summary;
}

std::vector<Command> make_commands() {
  std::vector<Command> commands = {demo_command(),     run_command(),  ground_command(), train_command(),
                                   classify_command(), eval_command(), info_command()};
  for (Command& command : commands) {
    Common& common = *command.common;
    add_group(command.options, kCommon,
              {config_option(common.config), threads_option(common.threads), seed_option(common.seed)});
  }
  return commands;
}

}  // namespace terracut
