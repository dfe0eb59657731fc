// Times calls into the library on one thread.
//
// calls frames RECORDING        the median and the 99th percentile of ms from a frame in memory to its map
// calls steady RECORDING OUT    the same for a whole run, and its memory in MB at a tenth and at the end

#include <tbb/global_control.h>
#include <unistd.h>

#include "program.hpp"
#include "terracut/camera/map/mapper.hpp"
#include "terracut/jobs/run.hpp"
#include "terracut/stream/recording.hpp"

namespace terracut {
namespace {

double resident_mb() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * ::getpagesize() / 1e6;
}

void time_frames(const Path& recording) {
  Recording source(recording);
  std::vector<Frame> frames;
  while (const std::optional<PendingFrame> pending = source.next()) frames.push_back(source.load(*pending));
  Segmenter segmenter;
  Mapper mapper({}, {});
  std::vector<double> times;
  for (const Frame& frame : frames) {
    Stopwatch watch;
    mapper.add(segmenter.process(frame));
    mapper.ahead();
    times.push_back(watch.lap_ms());
  }
  fmt::print("{}\t{}\n", quantile(times, 0.5), quantile(times, 0.99));
}

void time_run(const Path& recording, const Path& out) {
  Stopwatch watch;
  std::vector<double> times;
  std::vector<double> memory;
  const auto note = [&](std::string_view /*unit*/, std::size_t /*done*/, std::size_t /*total*/) {
    times.push_back(watch.lap_ms());
    memory.push_back(resident_mb());
  };
  run({.recording = recording, .out = out, .write = {"mask"}}, {note});
  fmt::print("{}\t{}\t{}\t{}\n", quantile(times, 0.5), quantile(times, 0.99), memory[memory.size() / 10],
             memory.back());
}

}  // namespace

void bench(std::span<const Path> arguments) {
  require(arguments.size() == (arguments[0] == "frames" ? 2 : 3), "see the top of calls.cpp for its arguments");
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  arguments[0] == "frames" ? time_frames(arguments[1]) : time_run(arguments[1], arguments[2]);
}

}  // namespace terracut
