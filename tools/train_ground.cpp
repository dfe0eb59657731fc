// train_ground WEIGHTS SURVEY...: trains the ground filter on made-up landscapes, and on changed copies of the surveys.

#include <iostream>

#include "terracut/base/apart.hpp"
#include "terracut/io/cloud_file.hpp"
#include "training_scenes.hpp"

int main(int count, char** arguments) try {
  using namespace terracut;
  constexpr std::size_t kLandscapes = 900;
  constexpr std::size_t kCopies = 60;
  constexpr float kPulsesEach = 60'000;
  constexpr std::uint64_t kSeed = 0;
  require(count > 2, "usage: train_ground WEIGHTS SURVEY...");
  std::vector<Landscape> surveys;
  for (const char* path : std::span(arguments + 2, arguments + count)) surveys.push_back(read_survey(path));

  std::vector<GroundExample> examples(kLandscapes + kCopies);
  for_each_apart(examples.size(), [&](std::size_t at) {
    Random random(kSeed, at);
    examples[at] = ground_example_of(at < kLandscapes ? any_landscape(kPulsesEach, random)
                                                      : varied(surveys[at % surveys.size()], random));
  });
  write_file(arguments[1], source_of(train_ground_model(examples, kSeed)));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
