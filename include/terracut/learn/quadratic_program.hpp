#pragma once

#include "terracut/learn/learner.hpp"

namespace terracut {

/// The most (labelled nodes + their edges) * classes that solve_quadratic_program takes.
inline constexpr std::size_t kMaxProgramSize = 30'000;

/// Trains a linear network by the compact quadratic program of Anguelov and others (2005), in which the dual of the
/// LP relaxation stands in for the search over labellings. It minimises the objective in learner.hpp: exactly for
/// two classes, and with the relaxed slack for more.
///
/// Throws InputError at once for a problem that is too large, and MissingLibrary in a build without OSQP.
Network solve_quadratic_program(const NetworkShape& shape, std::span<const Example> examples,
                                const StepOptions& options);

/// Throws as solve_quadratic_program would for these examples, before any features need to be mapped.
void check_program_size(int classes, std::span<const Example> examples);

}  // namespace terracut
