#pragma once

#include "terracut/stream/recording.hpp"

namespace terracut {

bool has_image_folder(const Path& recording, const RecordingOptions& options);
/// Null if the folder lacks images, or their partners.
std::unique_ptr<FrameSource> open_folder(const Path& recording, const RecordingOptions& options);
std::unique_ptr<FrameSource> open_video(const Path& path);

}  // namespace terracut
