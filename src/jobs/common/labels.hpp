#pragma once

#include "terracut/camera/segmenter.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/jobs/code_rules.hpp"

namespace terracut {

/// With the rules applied, and 0 for unlabelled.
cv::Mat1b read_label_image(const Path& path, const CodeRules& rules);

/// Throws InputError, which lists the fields that there are, if the file has no such field.
std::string label_field_of(const CloudFile& file, const Path& path, const std::string& wanted);

std::string name_of_code(Code code);

}  // namespace terracut
