#pragma once

#include "terracut/jobs/classify.hpp"
#include "terracut/jobs/ground.hpp"
#include "terracut/jobs/option.hpp"
#include "terracut/jobs/run.hpp"
#include "terracut/jobs/train.hpp"

namespace terracut {

/// What the Python package adds to the commands.
struct Extensions {
  decltype(RecordingOptions::open_bag) open_bag;
  decltype(RunOptions::open_bag_writer) open_bag_writer;
  decltype(RunOptions::open_viewer) open_viewer;
  std::function<Dispatcher(const std::string& scheduler, const Progress&)> dispatcher_for;
};

/// A command as a front end sees it: set its options, and then start it.
struct Command {
  /// What every command takes.
  struct Common {
    int threads = 0;
    std::uint64_t seed = 0;
    Path config;
  };

  std::string name;
  std::string help;
  Options options;
  /// It owns what the options set.
  std::function<Summary(const Common&, const Extensions&, const Progress&)> job;
  std::shared_ptr<Common> common = std::make_shared<Common>();

  /// Applies --config, and does the job on as many threads as were asked for.
  Summary start(const Extensions& extensions, const Progress& progress);
};

/// Each call gives new ones, with their defaults.
std::vector<Command> make_commands();

/// The headings of the help. They also say which kinds of input an option is for.
namespace option_groups {
inline constexpr std::string_view kRecording = "Recordings";
inline constexpr std::string_view kSensor = "Camera";
inline constexpr std::string_view kRobot = "Robot";
inline constexpr std::string_view kMap = "Map";
inline constexpr std::string_view kLearning = "Learning";
inline constexpr std::string_view kLabels = "Labels";
inline constexpr std::string_view kClouds = "Clouds";
inline constexpr std::string_view kCommon = "Common";
}  // namespace option_groups

/// The tables of the structs that Python's classes and several commands share. Each leaves out inputs and outputs.
Options options_of(CameraOptions& camera);
Options options_of(TrainOptions& training);
Options options_of(TerrainOptions& terrain);
Options options_of(ClassifierOptions& classifier);
Option threads_option(int& threads);
Option seed_option(std::uint64_t& seed);
Option config_option(Path& config);

/// Does the work on at most that many threads, and leaves other work in the process alone. 0 is all.
void on_threads(int threads, const std::function<void()>& work);

}  // namespace terracut
