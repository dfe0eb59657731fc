#include "terracut/io/built_in_model.hpp"

#include "terracut/io/model_file.hpp"

namespace terracut {

CloudModel built_in_cloud_model() {
  // scripts/train-weights writes this file.
  static constexpr unsigned char kBytes[] = {
#embed "asprs.model"
  };
  return std::get<CloudModel>(decode_model({reinterpret_cast<const char*>(kBytes), sizeof kBytes}).model);
}

}  // namespace terracut
