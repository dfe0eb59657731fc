#include "cloud/records.hpp"

#include <algorithm>

#include "terracut/base/error.hpp"

namespace terracut {

void Slot::read(std::string_view rows, std::size_t row_size, std::vector<double>& values) const {
  values.resize(rows.size() / row_size);
  const auto fill = [&](auto value_at) {
    for (std::size_t row = 0; row < values.size(); ++row) values[row] = value_at(row * row_size + at);
  };
  if (bits > 0) return fill([&](std::size_t start) { return (load<std::uint8_t>(rows, start) >> shift) & mask(); });
  with_type(type, [&](auto zero) {
    fill([&](std::size_t start) {
      const auto stored = static_cast<double>(load<decltype(zero)>(rows, start));
      return stored == no_data ? NAN : stored * scale + offset;
    });
  });
}

void Slot::write(std::string& rows, std::size_t start, double value) const {
  if (value == no_data && !is_floating(type))
    throw InputError(
        "{} means \"no data\" in its field '{}', so it cannot be a label there: name another with --label-field", value,
        name);
  if (bits > 0)
    value = (load<std::uint8_t>(rows, start + at) & ~(mask() << shift)) | static_cast<unsigned>(value) << shift;
  store_value(type, rows, start + at, value);
}

void RecordLayout::add(std::string name, ValueType type) {
  slots.push_back({std::move(name), row_size, type});
  row_size += size_of(type);
}

const Slot* RecordLayout::find(std::string_view name) const {
  const auto found = std::ranges::find(slots, name, &Slot::name);
  return found == slots.end() ? nullptr : &*found;
}

std::vector<PointTable::Field> RecordLayout::fields() const {
  std::vector<PointTable::Field> fields;
  for (const Slot& slot : slots) {
    const bool scaled = slot.scale != 1 || slot.offset != 0;
    fields.push_back({slot.name,
                      scaled          ? -1
                      : slot.bits > 0 ? slot.mask()
                                      : whole_limit(slot.type),
                      !scaled && is_floating(slot.type)});
  }
  return fields;
}

Batch RecordLayout::read(std::string_view rows, std::size_t first, std::span<const std::string> fields) const {
  Batch batch{first, rows.size() / row_size};
  for (const std::string& field : fields) {
    require(find(field) != nullptr, "there is no field '{}'", field);
    find(field)->read(rows, row_size, batch.columns.emplace_back());
  }
  return batch;
}

std::string RecordLayout::update(std::string_view rows, std::size_t first, std::span<const FieldUpdate> updates) const {
  RecordLayout wider = *this;
  for (const FieldUpdate& change : updates) {
    if (find(change.name) == nullptr) wider.add(change.name, change.type_if_new);
  }
  const std::size_t count = rows.size() / row_size;
  std::string result(count * wider.row_size, '\0');
  for (std::size_t row = 0; row < count; ++row) rows.copy(&result[row * wider.row_size], row_size, row * row_size);
  for (const FieldUpdate& change : updates) {
    const Slot& slot = *wider.find(change.name);
    std::vector<double> old(count, NAN);
    if (find(change.name) != nullptr) slot.read(rows, row_size, old);
    for (std::size_t row = 0; row < count; ++row) {
      const double value = change.value(first + row, old[row]);
      if (!std::isnan(value)) slot.write(result, row * wider.row_size, value);
    }
  }
  return result;
}

void RecordLayout::read_all(std::string_view rows, std::span<const std::string> fields,
                            const BatchVisitor& visit) const {
  for (std::size_t first = 0; first * row_size < rows.size(); first += kBatchRows) {
    if (!visit(read(rows.substr(first * row_size, kBatchRows * row_size), first, fields))) return;
  }
}

void RecordLayout::update_all(std::string_view rows, std::span<const FieldUpdate> updates, std::ostream& out) const {
  for (std::size_t first = 0; first * row_size < rows.size() && out; first += kBatchRows) {
    out << update(rows.substr(first * row_size, kBatchRows * row_size), first, updates);
  }
}

}  // namespace terracut
