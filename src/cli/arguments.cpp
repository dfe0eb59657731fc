#include "arguments.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

namespace terracut {
namespace {

void add_to(CLI::App& app, Option& option) {
  const std::string name = option.use == Option::kPositional
                               ? option.name
                               : "--" + option.name + (option.name == "colours" ? ",--colors" : "");
  if (std::holds_alternative<bool*>(option.target)) {
    app.add_flag_callback(
           name, [&option] { option.set(std::array{std::string("true")}); }, option.help)
        ->group(option.group);
    return;
  }
  const auto* choice = std::get_if<Option::Choice>(&option.target);
  std::string help = option.help;
  if (!option.allowed.empty()) help += fmt::format(": {}", fmt::join(option.allowed, ", "));
  if (const std::string usual = option.text(); !usual.empty()) help += fmt::format(" ({})", usual);
  app.add_option_function<std::vector<std::string>>(
         name, [&option](const auto& words) { option.set(words); }, help)
      ->allow_extra_args(std::holds_alternative<std::vector<Path>*>(option.target))
      ->required(option.use != Option::kOptional)
      ->option_text(choice != nullptr ? fmt::format("{}", fmt::join(choice->words, "|")) : option.value_name)
      ->group(option.group);
}

void add_flags(CLI::App& app, Invocation& invocation) {
  const std::string group(option_groups::kCommon);
  app.add_flag("--json", invocation.json, "Print one JSON object")->group(group);
  app.add_flag("--quiet", invocation.quiet, "Show no progress")->group(group);
}

/// The options that all commands take may come before the command's name, and mean the same.
void move_command_to_front(std::vector<std::string>& arguments, std::span<const Command> commands) {
  const auto name = std::ranges::find_first_of(arguments, commands, {}, {}, &Command::name);
  if (name != arguments.end() && arguments[0].starts_with("--")) std::rotate(arguments.begin(), name, name + 1);
}

}  // namespace

Invocation parse_arguments(std::vector<std::string> arguments) {
  Invocation invocation;
  std::vector<Command> commands = make_commands();
  CLI::App app("Tells ground from everything else, in camera images and in 3D scans.", "terracut");
  app.set_version_flag("--version", "terracut " TERRACUT_VERSION);
  app.require_subcommand(1);
  for (Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.help);
    for (Option& option : command.options) add_to(parser, option);
    add_flags(parser, invocation);
    parser.callback([&] { invocation.command = command; });
  }

  const bool bare = arguments.empty();
  move_command_to_front(arguments, commands);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    std::ostringstream reply;
    const bool wrong = app.exit(error, reply, reply) != 0;
    return {.reply = bare ? app.help() : reply.str(), .wrong_usage = wrong};
  } catch (const ArgumentError& error) {
    return {.reply = fmt::format("terracut: {}\n", error.what()), .wrong_usage = true};
  }
  return invocation;
}

}  // namespace terracut
