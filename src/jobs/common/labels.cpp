#include "common/labels.hpp"

#include <fmt/format.h>

#include <opencv2/core.hpp>

#include "terracut/io/image_file.hpp"

namespace terracut {

Code CodeRules::apply(Code code) const {
  if (code < 0) return kNoCode;
  if (const auto found = merged.find(code); found != merged.end()) code = found->second;
  return std::ranges::count(unlabelled, code) > 0 ? kNoCode : code;
}

cv::Mat1b read_label_image(const Path& path, const CodeRules& rules) {
  cv::Mat1b table(1, 256);
  for (Code code = 0; code < 256; ++code) {
    const Code read_as = rules.apply(code);
    require(read_as != 0 && read_as < 256,
            "the classes of images are 1 to 255: to learn 0 as a class, --merge it into one of those");
    table(code) = static_cast<std::uint8_t>(std::max(read_as, 0));
  }
  cv::Mat1b codes;
  cv::LUT(read_labels(path), table, codes);
  return codes;
}

std::string label_field_of(const CloudFile& file, const Path& path, const std::string& wanted) {
  std::string field = file.find_label_field(wanted);
  if (field.empty()) {
    throw InputError("{}: it has no field {}. Its fields are {}: name the labels with --label-field", path.string(),
                     wanted.empty() ? "of labels" : wanted, fmt::join(file.fields(), ", "));
  }
  return field;
}

std::string name_of_code(Code code) { return code == kNoCode ? "none" : std::to_string(code); }

}  // namespace terracut
