#pragma once

#include <array>

/// The first stages of MobileNetV3-Large (Howard and others, 2019), as the timm library names them.
namespace terracut::mobilenet {

inline constexpr int kStemChannels = 16;

/// An inverted residual block: widen each pixel, filter each channel, weigh the channels, and narrow each pixel again.
struct Block {
  const char* name;
  int wide;
  int out;
  int kernel;
  int stride;
  int squeezed;  ///< The width of its squeeze-and-excitation, or 0 for none.
  bool hard_swish;
  bool is_output;
};

inline constexpr std::array<Block, 10> kBlocks = {{
    {"0.0", 16, 16, 3, 1, 0, false, false},
    {"1.0", 64, 24, 3, 2, 0, false, false},
    {"1.1", 72, 24, 3, 1, 0, false, true},
    {"2.0", 72, 40, 5, 2, 24, false, false},
    {"2.1", 120, 40, 5, 1, 32, false, false},
    {"2.2", 120, 40, 5, 1, 32, false, true},
    {"3.0", 240, 80, 3, 2, 0, true, false},
    {"3.1", 200, 80, 3, 1, 0, true, false},
    {"3.2", 184, 80, 3, 1, 0, true, false},
    {"3.3", 184, 80, 3, 1, 0, true, true},
}};

inline constexpr int kOutputChannels = 24 + 40 + 80;

}  // namespace terracut::mobilenet
