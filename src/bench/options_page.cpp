#include "bench/options_page.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "config/options.h"

namespace splat::bench {
namespace {

constexpr std::string_view kIntroduction = R"(# Backend options

Set an option with `--set backend.NAME=VARIANT`, or under `[backend]` in a config file. Every option
defaults to `auto`: the first variant listed that the engine offers and your other choices allow. A
variant that the engine does not offer is an error. [Benchmarking](benchmarking.md) says how to add
a variant and judge it.

This page comes from `src/config/option_table.cpp`. To regenerate it, run
`build/splat bench --list-options > docs/options.md`.
)";

std::string_view effect_text(Effect effect) {
  if (effect == Effect::numbers) return "yes";
  return effect == Effect::binning ? "no, but tiles list more splats" : "no";
}

std::string variant_row(const Option& option, const Variant& variant) {
  std::vector<std::string> engines;
  for (const EngineKind engine : variant.engines) {
    const bool is_default = resolve({}, engine).at(std::string(option.name)) == variant.name;
    engines.push_back(fmt::format("{}{}", name_of(engine), is_default ? " (default)" : ""));
  }
  return fmt::format("| `{}` | {} | {} | {} |\n", variant.name, variant.meaning,
                     fmt::join(engines, ", "), effect_text(variant.effect));
}

}  // namespace

std::string options_page() {
  std::string page(kIntroduction);
  for (const Option& option : options()) {
    page += fmt::format("\n## `{}`\n\n{}\n\n", option.name, option.meaning);
    page += "| Variant | Meaning | Engines | Changes the numbers |\n|---|---|---|---|\n";
    for (const Variant& variant : option.variants) page += variant_row(option, variant);
    if (!option.unseen_by_parity.empty()) {
      page += fmt::format("\nParity cannot see it: {}.\n", option.unseen_by_parity);
    }
    if (!option.not_for_speed.empty()) {
      page +=
          fmt::format("\nA sweep reports its cost but never picks it: {}.\n", option.not_for_speed);
    }
  }
  page += "\n## Combinations that cannot run\n\nEach is refused with exit status 2.\n\n";
  page += "| This | With this | Why not |\n|---|---|---|";
  for (const Conflict& conflict : conflicts()) {
    page += fmt::format("\n| `{} = {}` | `{} = {}` | {} |", conflict.a.option, conflict.a.variant,
                        conflict.b.option, conflict.b.variant, conflict.reason);
  }
  return page;
}

}  // namespace splat::bench
