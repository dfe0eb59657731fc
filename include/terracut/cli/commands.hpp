#pragma once

#include "terracut/jobs/classify.hpp"
#include "terracut/jobs/run.hpp"
#include "terracut/jobs/train.hpp"

namespace terracut {

/// What the Python package adds to the command.
struct Extensions {
  decltype(RecordingOptions::open_bag) open_bag;
  decltype(RunOptions::open_bag_writer) open_bag_writer;
  std::function<Dispatcher(const std::string& scheduler, const Progress&)> dispatcher_for;
};

/// What the arguments ask for.
struct Invocation {
  /// Empty if the reply is all, as for --help.
  std::function<Summary(const Progress&)> job;
  std::string reply;
  bool wrong_usage = false;
  int threads = 0;
  bool json = false;
  bool quiet = false;
};

/// Takes them without the program's name.
Invocation parse_arguments(std::vector<std::string> arguments, const Extensions& extensions = {});

struct CameraSettings {
  RunOptions options;
  int threads = 0;
};
struct CloudSettings {
  TrainOptions training;
  ClassifierOptions classifier;
  int threads = 0;
};

/// The options of `run`, and of `train` and `classify`, less their inputs and outputs. These throw ArgumentError.
CameraSettings parse_camera_settings(std::vector<std::string> arguments);
CloudSettings parse_cloud_settings(std::vector<std::string> arguments);

/// Does the work on at most that many threads. 0 is all.
void on_threads(int threads, const std::function<void()>& work);

/// The whole command, on the terminal, with Ctrl-C. Returns its exit status.
int run_command(std::vector<std::string> arguments, const Extensions& extensions = {});

}  // namespace terracut
