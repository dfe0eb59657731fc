#pragma once

#include "batch/file_task.hpp"
#include "outputs/output_folder.hpp"

namespace terracut {

/// Sums up all that a task's result depends on. Take it before the work, in case a file changes meanwhile.
std::size_t signature_of(const FileTask& task, const std::string& settings);

/// The outcome of the same work, if its outputs are still there.
std::optional<Outcome> finished_before(const FileTask& task, std::size_t signature, const OutputFolder& folder);

/// The same task, with its outputs going to the folder's drafts.
FileTask drafted(FileTask task, const OutputFolder& folder);

/// Moves those drafts into place, so that finished_before() finds them.
void publish(const FileTask& task, const Origin& origin, std::size_t signature, const Outcome& outcome,
             OutputFolder& folder);

}  // namespace terracut
