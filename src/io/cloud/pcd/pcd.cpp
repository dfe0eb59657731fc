#include <liblzf/lzf.h>

#include <algorithm>

#include "cloud/pcd/pcd_header.hpp"
#include "cloud/records.hpp"
#include "cloud/text/text_rows.hpp"
#include "files/text.hpp"
#include "terracut/base/error.hpp"

namespace terracut {
namespace {

using Fields = std::vector<PcdHeader::Field>;

/// From the lowest byte of a packed colour up.
const std::array<std::string, 3> kChannels = {"blue", "green", "red"};
constexpr std::string_view kPadding = "_";
/// LZF's longest match takes 3 bytes and gives 264.
constexpr std::size_t kMostExpansion = 88;

bool is_packed_colour(const PcdHeader::Field& field) {
  return (field.name == "rgb" || field.name == "rgba") && field.count == 1 && size_of(field.type) == 4;
}

/// Compressed data has all values of the first field, then all of the second, and so on.
std::string transposed(std::string_view data, const Fields& fields, std::size_t points, bool to_rows) {
  std::string result(data.size(), '\0');
  const std::size_t row_size = points > 0 ? data.size() / points : 0;
  std::size_t offset = 0;
  for (const PcdHeader::Field& field : fields) {
    const std::size_t bytes = field.bytes();
    for (std::size_t point = 0; point < points; ++point) {
      const std::size_t in_rows = point * row_size + offset;
      const std::size_t in_columns = offset * points + point * bytes;
      data.copy(&result[to_rows ? in_rows : in_columns], bytes, to_rows ? in_columns : in_rows);
    }
    offset += bytes;
  }
  return result;
}

std::string decompress(std::string_view body, std::size_t points, std::size_t row_size) {
  if (points == 0) return {};
  const std::size_t stored = body.size() >= 8 ? load<std::uint32_t>(body, 0) : 0;
  if (stored == 0 || stored > body.size() - 8)
    throw InputError("the file is cut short: its compressed data is not all there");
  const std::size_t size = load<std::uint32_t>(body, 4);
  if (size % row_size != 0 || size / row_size != points || size > stored * kMostExpansion) {
    throw InputError("the compressed data cannot hold the {} points that the header claims", points);
  }
  std::string data(size, '\0');
  if (lzf_decompress(body.data() + 8, stored, data.data(), size) != size)
    throw InputError("the compressed data is damaged");
  return data;
}

std::string compress(std::string_view data) {
  if (data.size() > UINT32_MAX / 2) throw InputError("the points are too many for a compressed PCD");
  std::string body(8 + data.size() + data.size() / 16 + 64, '\0');
  const unsigned stored = lzf_compress(data.data(), data.size(), &body[8], body.size() - 8);
  store(body, 0, std::uint32_t{stored});
  store(body, 4, static_cast<std::uint32_t>(data.size()));
  body.resize(8 + stored);
  return body;
}

/// PCL leaves padding out of compressed data, even where the header lists it, and some writers do so in text.
bool omits_padding(const PcdHeader& header, std::string_view body) {
  std::size_t values = 0;
  std::size_t bytes = 0;
  for (const PcdHeader::Field& field : header.fields) {
    if (field.name == kPadding) continue;
    values += field.count;
    bytes += field.bytes();
  }
  if (values == 0) return false;
  if (header.encoding == PcdHeader::kAscii) return split(take_word(body, "\r\n")).size() == values;
  return header.encoding == PcdHeader::kCompressed && body.size() >= 8 &&
         load<std::uint32_t>(body, 4) == bytes * header.points;
}

/// PCL prints a packed colour as a whole number, or in older files as the float with the same bits.
double channel_of(double packed, std::size_t channel) {
  const bool whole = packed >= 1 && packed <= UINT32_MAX && packed == std::floor(packed);
  const bool fits = std::abs(packed) <= std::numeric_limits<float>::max();
  const auto bits = whole ? static_cast<std::uint32_t>(packed)
                          : std::bit_cast<std::uint32_t>(fits ? static_cast<float>(packed) : 0.0F);
  return (bits >> (8 * channel)) & 255U;
}

class PcdTable : public PointTable {
 public:
  explicit PcdTable(std::string_view bytes)
      : header_(PcdHeader::parse(bytes)), body_(bytes.substr(header_.text.size())) {
    const bool unpadded = omits_padding(header_, body_);
    for (PcdHeader::Field& field : header_.fields) {
      if (unpadded && field.name == kPadding) field.count = 0;
      if (is_packed_colour(field)) {
        packed_colour_ = field.name;
        for (std::size_t byte = 0; byte < 3; ++byte)
          layout_.slots.push_back({kChannels[byte], layout_.row_size + byte, ValueType::kUint8});
      } else if (field.count == 1 && field.name != kPadding) {
        layout_.slots.push_back({field.name, layout_.row_size, field.type});
      }
      layout_.row_size += field.bytes();
      text_.names.resize(text_.names.size() + field.count, field.count == 1 ? field.name : "");
    }
    text_.body = body_;
    text_.first_line = header_.lines + 1;
    if (header_.encoding == PcdHeader::kCompressed) {
      unpacked_ = transposed(decompress(body_, header_.points, layout_.row_size), header_.fields, header_.points, true);
      body_ = unpacked_;
    }
    const std::size_t held = is_text() ? text_.count() : std::min(header_.points, body_.size() / layout_.row_size);
    if (held != header_.points)
      throw InputError("the file is cut short or damaged: its header claims {} points, and it holds {}", header_.points,
                       held);
  }

  std::size_t size() const override { return header_.points; }
  std::string format() const override {
    return std::array{"PCD, text", "PCD, binary", "PCD, compressed"}[header_.encoding];
  }
  std::vector<Field> fields() const override { return layout_.fields(); }

  void read(std::span<const std::string> fields, const BatchVisitor& visit) const override {
    if (!is_text()) return layout_.read_all(rows(), fields, visit);
    const auto channel = [&](const std::string& field) -> std::size_t {
      return packed_colour_.empty() ? kChannels.size() : std::ranges::find(kChannels, field) - kChannels.begin();
    };
    std::vector<std::string> columns;
    for (const std::string& field : fields)
      columns.push_back(channel(field) < kChannels.size() ? packed_colour_ : field);
    text_.read(columns, [&](Batch batch) {
      for (std::size_t at = 0; at < fields.size(); ++at) {
        if (channel(fields[at]) == kChannels.size()) continue;
        for (double& value : batch.columns[at]) value = channel_of(value, channel(fields[at]));
      }
      return visit(batch);
    });
  }

  void write(std::ostream& out, std::span<const FieldUpdate> updates) const override {
    Fields all = header_.fields;
    for (const FieldUpdate& update : updates) {
      if (layout_.find(update.name) != nullptr) continue;
      if (std::ranges::count(all, update.name, &PcdHeader::Field::name) > 0)
        throw InputError("its field '{}' is not a single number", update.name);
      all.push_back({update.name, update.type_if_new, 1});
    }
    out << header_.with_fields(std::span(all).subspan(header_.fields.size()));
    if (is_text()) return text_.write(out, updates);
    if (header_.encoding == PcdHeader::kBinary) return layout_.update_all(rows(), updates, out);
    out << compress(transposed(layout_.update(rows(), 0, updates), all, size(), false));
  }

 private:
  bool is_text() const { return header_.encoding == PcdHeader::kAscii; }
  /// Without the padding that may follow them.
  std::string_view rows() const { return body_.substr(0, size() * layout_.row_size); }

  PcdHeader header_;
  std::string_view body_;
  std::string unpacked_;
  RecordLayout layout_;
  TextRows text_;
  std::string packed_colour_;
};

}  // namespace

std::unique_ptr<PointTable> parse_pcd(std::string_view bytes) { return std::make_unique<PcdTable>(bytes); }

}  // namespace terracut
