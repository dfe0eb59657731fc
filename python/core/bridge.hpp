#pragma once

/// What all the bindings share: arrays in and out, and long calls.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <opencv2/core/mat.hpp>
#include <span>

#include "terracut/base/progress.hpp"

namespace terracut::python {
namespace nb = nanobind;

using PackedArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
template <class Value>
using Packed = nb::ndarray<const Value, nb::c_contig, nb::device::cpu>;
/// Of floats, doubles, or signed integers of 32 or 64 bits, with any strides.
using Matrix = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;

inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes bytes_of(std::string_view text) { return nb::bytes(text.data(), text.size()); }
/// A file's name in it need not be UTF-8.
nb::object text_of(std::string_view text);
/// The same for an error or a warning, where an option such as --max-range becomes the keyword max_range.
nb::object message_of(std::string_view text);

template <class Value>
std::vector<Value> vector_of(const Packed<Value>& array) {
  return {array.data(), array.data() + array.size()};
}

/// Calls `visit` with a pointer of the matrix's own type.
template <class Visit>
void with_values(const Matrix& matrix, Visit visit) {
  if (matrix.dtype() == nb::dtype<double>()) return visit(static_cast<const double*>(matrix.data()));
  if (matrix.dtype() == nb::dtype<float>()) return visit(static_cast<const float*>(matrix.data()));
  if (matrix.dtype() == nb::dtype<std::int32_t>()) return visit(static_cast<const std::int32_t*>(matrix.data()));
  if (matrix.dtype() == nb::dtype<std::int64_t>()) return visit(static_cast<const std::int64_t*>(matrix.data()));
  throw nb::type_error("the array has a type that the library does not take");
}

/// NumPy takes over the vector's memory. Each item is `width` values of the type `Value`.
template <class Value, class Item>
nb::object array_of(std::vector<Item> items) {
  constexpr std::size_t kWidth = sizeof(Item) / sizeof(Value);
  auto* kept = new std::vector<Item>(std::move(items));
  kept->reserve(1);  // Even an empty array needs an address.
  const nb::capsule owner(kept, [](void* held) noexcept { delete static_cast<std::vector<Item>*>(held); });
  const std::size_t shape[] = {kept->size(), kWidth};
  return nb::ndarray<nb::numpy, Value>(reinterpret_cast<Value*>(kept->data()), kWidth > 1 ? 2 : 1, shape, owner).cast();
}

/// These share memory. The array must outlive a Mat that is made from it.
nb::object array_of(const cv::Mat& image);
cv::Mat mat_of(const PackedArray& array);

/// Runs `work` on another thread, so that this one can see Ctrl-C. The callbacks may be None, and are called here.
void run_interruptibly(int threads, const nb::object& warn, const nb::object& on_progress,
                       const std::function<void(const Progress&)>& work);

void bind_commands(nb::module_& module);
void bind_frames(nb::module_& module);
void bind_camera(nb::module_& module);
void bind_clouds(nb::module_& module);
void bind_network(nb::module_& module);

}  // namespace terracut::python
