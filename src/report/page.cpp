#include "terracut/report/page.hpp"

#include <opencv2/imgproc.hpp>

#include "terracut/io/image_file.hpp"

namespace terracut {
namespace {

constexpr std::string_view kStyle =
    "body{font:15px/1.5 system-ui,sans-serif;max-width:1240px;margin:2em auto;padding:0 1em;color:#222}"
    "table{border-collapse:collapse;margin:1em 0}td,th{padding:.2em .8em;border-bottom:1px solid #ddd;text-align:right}"
    "td:first-child,th:first-child{text-align:left}figure{display:inline-block;margin:.3em;width:min(400px,100%)}"
    "figure.wide{width:min(600px,100%)}img{width:100%}figcaption{color:#555;font-size:13px}"
    "i{display:inline-block;width:.9em;height:.9em;margin:0 .3em 0 1em}svg{max-width:760px;font-size:13px}";

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    safe += special ? fmt::format("&#{:d};", letter) : std::string(1, letter);
  }
  return safe;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) bits |= static_cast<unsigned char>(group[i]) << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i) text += i <= group.size() ? kDigits[(bits >> (18 - 6 * i)) & 63U] : '=';
  }
  return text;
}

std::string css_colour(const cv::Vec3b& colour) {
  return fmt::format("#{:02x}{:02x}{:02x}", colour[2], colour[1], colour[0]);
}

}  // namespace

Page::Page(std::string_view title)
    : html_(fmt::format("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><title>{0}</title>"
                        "<style>{1}</style></head><body>\n<h1>{0}</h1>\n",
                        escaped(title), kStyle)) {}

void Page::heading(std::string_view text) { html_ += fmt::format("<h2>{}</h2>\n", escaped(text)); }

void Page::paragraph(std::string_view text) { html_ += fmt::format("<p>{}</p>\n", escaped(text)); }

void Page::table(const Table& table) {
  html_ += "<table>\n";
  for (const auto& row : table) {
    html_ += "<tr>";
    for (const std::string& cell : row)
      html_ += fmt::format("<{0}>{1}</{0}>", &row == table.data() ? "th" : "td", escaped(cell));
    html_ += "</tr>\n";
  }
  html_ += "</table>\n";
}

void Page::picture(const cv::Mat3b& picture, std::string_view caption) {
  const double scale = std::min(1.0, 900.0 / std::max(picture.cols, picture.rows));
  cv::Mat3b shown;
  cv::resize(picture, shown, {cvCeil(scale * picture.cols), cvCeil(scale * picture.rows)}, 0, 0, cv::INTER_AREA);
  html_ += fmt::format(
      "<figure{0}><img alt=\"{1}\" src=\"data:image/jpeg;base64,{2}\"><figcaption>{1}</figcaption></figure>\n",
      picture.cols > 1.7 * picture.rows ? " class=\"wide\"" : "", escaped(caption), base64(encode_jpeg(shown, 85)));
}

void Page::legend(std::span<const std::pair<std::string, cv::Vec3b>> entries) {
  html_ += "<p>";
  for (const auto& [name, colour] : entries)
    html_ += fmt::format("<i style=\"background:{}\"></i>{}", css_colour(colour), escaped(name));
  html_ += "</p>\n";
}

void Page::chart(std::span<const Curve> curves, std::string_view x_label, double top) {
  const cv::Rect2d plot(45, 10, 690, 240);
  double last = 1;
  double lowest = top - 0.1;
  for (const Curve& curve : curves) {
    for (const cv::Point2d& point : curve.points) {
      last = std::max(last, point.x);
      lowest = std::min(lowest, std::floor(point.y * 10) / 10);
    }
  }
  const auto x_of = [&](double x) { return plot.x + plot.width * x / last; };
  const auto y_of = [&](double y) { return plot.y + plot.height * (top - y) / (top - lowest); };

  html_ += "<svg viewBox=\"0 0 760 295\">";
  for (int tick = 0; tick <= 5; ++tick) {
    const double y = lowest + (top - lowest) * tick / 5;
    const double x = std::round(last * tick / 5);
    html_ += fmt::format(R"(<path d="M{} {:.1f}h{}" stroke="#ddd"/><text x="5" y="{:.1f}">{:.2f}</text>)", plot.x,
                         y_of(y), plot.width, y_of(y) + 4, y);
    html_ += fmt::format(R"(<text x="{:.1f}" y="270" text-anchor="middle">{}</text>)", x_of(x), x);
  }
  html_ += fmt::format(R"(<text x="390" y="290" text-anchor="middle">{}</text>)", escaped(x_label));
  std::vector<std::pair<std::string, cv::Vec3b>> entries;
  for (const Curve& curve : curves) {
    entries.emplace_back(curve.name, entries.size() % 2 == 0 ? cv::Vec3b(200, 130, 60) : cv::Vec3b(30, 90, 220));
    html_ += fmt::format(R"(<polyline fill="none" stroke-width="2" stroke="{}" points=")",
                         css_colour(entries.back().second));
    for (const cv::Point2d& point : curve.points) html_ += fmt::format("{:.1f},{:.1f} ", x_of(point.x), y_of(point.y));
    html_ += "\"/>";
  }
  html_ += "</svg>\n";
  legend(entries);
}

}  // namespace terracut
