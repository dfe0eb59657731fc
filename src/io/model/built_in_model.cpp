#include "terracut/io/built_in_model.hpp"

#include "terracut/io/model_file.hpp"

namespace terracut {

CloudModel built_in_cloud_model() {
  // The build makes this string from asprs.model, which scripts/train-weights writes.
  static constexpr char kBytes[] =
#include "asprs_model.inc"
      ;
  return std::get<CloudModel>(decode_model({kBytes, sizeof kBytes - 1}).model);
}

}  // namespace terracut
