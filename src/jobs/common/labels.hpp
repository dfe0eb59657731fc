#pragma once

#include "terracut/camera/segmenter.hpp"
#include "terracut/io/cloud_file.hpp"
#include "terracut/jobs/code_rules.hpp"

namespace terracut {

/// With the rules applied, and 0 for unlabelled.
cv::Mat1b read_label_image(const Path& path, const CodeRules& rules);

/// Throws InputError, which lists the fields that there are, if the file has no such field.
std::string label_field_of(const CloudFile& file, const Path& path, const std::string& wanted);

/// Checks the options, and gives their robot the mask in that file, if one is named.
SegmenterOptions with_body_mask(SegmenterOptions options, const Path& mask);

std::string name_of_code(Code code);

}  // namespace terracut
