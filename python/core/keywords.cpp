#include "keywords.hpp"

#include <nanobind/stl/map.h>

namespace terracut::python {
namespace {

std::string keyword_of(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

bool is_text(nb::handle value) {
  return nb::isinstance<nb::str>(value) || nb::isinstance<nb::bytes>(value) || nb::hasattr(value, "__fspath__");
}

bool is_flag(nb::handle value) {
  return nb::isinstance<nb::bool_>(value) ||
         (nb::hasattr(value, "dtype") && nb::cast<std::string>(value.attr("dtype").attr("kind")) == "b");
}

/// Each throws nb::cast_error or nb::python_error for a value of another kind.
template <class Value>
void take(nb::handle value, Value& target)
  requires std::is_arithmetic_v<Value>
{
  if (std::is_same_v<Value, bool> != is_flag(value)) throw nb::cast_error();
  if constexpr (std::is_same_v<Value, bool>) {
    target = static_cast<bool>(nb::bool_(value));
  } else {
    target = nb::cast<Value>(value);
    if (std::isnan(static_cast<double>(target))) throw nb::cast_error();
  }
}
void take(nb::handle value, std::string& target) { target = nb::cast<std::string>(value); }
void take(nb::handle value, Path& target) { target = nb::cast<Path>(value); }
void take(nb::handle value, std::map<Code, Code>& target) {
  target = nb::cast<std::map<Code, Code>>(value);
  if (std::ranges::any_of(target, [](const auto& pair) { return std::min(pair.first, pair.second) < 0; }))
    throw nb::cast_error();
}
void take(nb::handle value, Units& target) {
  target = Units::named(nb::cast<std::string>(nb::str(",").attr("join")(value)));
}

/// One item stands for a list of it.
template <class Item>
void take(nb::handle value, std::vector<Item>& target) {
  target.clear();
  if (is_text(value) || !nb::hasattr(value, "__iter__")) return take(value, target.emplace_back());
  for (const nb::handle item : value) take(item, target.emplace_back());
}

template <std::size_t kCount>
void take(nb::handle value, std::array<double, kCount>& target) {
  std::vector<double> numbers;
  take(value, numbers);
  if (numbers.size() != kCount) throw nb::cast_error();
  std::ranges::copy(numbers, target.begin());
}

template <class Value>
void take(nb::handle value, std::optional<Value>& target) {
  take(value, target.emplace());
}

/// In the order of Option::Target.
constexpr std::array<const char*, std::variant_size_v<Option::Target>> kTypeNames = {"bool",
                                                                                     "int",
                                                                                     "int",
                                                                                     "float",
                                                                                     "float",
                                                                                     "str",
                                                                                     "PathLike",
                                                                                     "PathLike | Sequence[PathLike]",
                                                                                     "Sequence[str]",
                                                                                     "int | Sequence[int]",
                                                                                     "Sequence[float]",
                                                                                     "Sequence[float]",
                                                                                     "Sequence[float]",
                                                                                     "Mapping[int, int]",
                                                                                     "str",
                                                                                     "str"};

void set_keyword(Option& option, nb::handle value) {
  const std::string before = option.text();
  try {
    if (nb::isinstance<nb::str>(value) && !std::holds_alternative<Path*>(option.target) &&
        !std::holds_alternative<std::vector<Path>*>(option.target)) {
      if (nb::len(value) > 0) option.set(std::array{nb::cast<std::string>(value)});
    } else {
      std::visit(
          [&]<class Target>(const Target& target) {
            if constexpr (std::is_pointer_v<Target>) {
              take(value, *target);
            } else {
              throw nb::cast_error();
            }
          },
          option.target);
    }
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    const bool counted = option.value_name.find(',') != std::string::npos;
    option.refuse(nb::repr(value).c_str(), counted ? option.value_name : kTypeNames[option.target.index()]);
  }
  option.check();
  // A signature passes its defaults too, which a file of options may still change.
  option.given = option.text() != before;
}

nb::object value_of(const Option& option) {
  if (const auto* flag = std::get_if<bool*>(&option.target)) return nb::bool_(**flag);
  if (option.text().empty()) return nb::none();
  return std::visit(
      [&]<class Target>(const Target& target) -> nb::object {
        using Value = std::remove_pointer_t<Target>;
        if constexpr (std::is_arithmetic_v<Value>) {
          return nb::cast(*target);
        } else if constexpr (std::is_same_v<Value, std::vector<std::string>> ||
                             std::is_same_v<Value, std::vector<Code>> || std::is_same_v<Value, std::vector<double>>) {
          return nb::tuple(nb::cast(*target));
        } else {
          return text_of(option.text());
        }
      },
      option.target);
}

}  // namespace

void set_keywords(Options& options, const nb::dict& keywords) {
  for (const auto [keyword, value] : keywords) {
    Option* option = find_option(options, nb::cast<std::string>(keyword));
    require(option != nullptr, "there is no keyword {}", nb::cast<std::string>(keyword));
    if (!value.is_none()) set_keyword(*option, value);
  }
}

nb::list describe_keywords(const Options& options) {
  nb::list rows;
  for (const Option& option : options)
    rows.append(nb::make_tuple(keyword_of(option.name), kTypeNames[option.target.index()], value_of(option)));
  return rows;
}

Options CameraSettings::options() {
  Options options = options_of(camera);
  options.insert(options.end(), {seed_option(camera.seed), threads_option(threads), config_option(config_)});
  return options;
}

CameraSettings CameraSettings::of(const nb::dict& keywords) {
  CameraSettings settings;
  Options options = settings.options();
  set_keywords(options, keywords);
  if (!settings.config_.empty()) apply_config(settings.config_, options);
  return settings;
}

Options CloudSettings::options() {
  Options options = options_of(training);
  std::ranges::move(options_of(classifier), std::back_inserter(options));
  options.insert(options.end(), {seed_option(classifier.seed), threads_option(threads)});
  return options;
}

CloudSettings CloudSettings::of(const nb::dict& keywords) {
  CloudSettings settings;
  Options options = settings.options();
  set_keywords(options, keywords);
  settings.training.training.seed = settings.classifier.seed;
  return settings;
}

}  // namespace terracut::python
