
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/files.h"
#include "bench/embedded.h"
#include "bench/findings/html.h"

namespace splat::bench {
namespace {

std::string page(std::string_view title, std::string_view style, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<link rel="stylesheet" href="style.css">
<style>{}</style>
</head>
<body>
<main>
{}</main>
</body>
</html>
)",
                     escape(title), style, body);
}

std::string file_of(const Finding& finding) { return fmt::format("finding-{}.html", finding.id); }

std::string link_to(const Finding& finding) {
  return fmt::format(R"(<a href="{}">{}</a>)", file_of(finding), escape(finding.title));
}

// The parts that are not empty, on one line.
std::string small_print(std::vector<std::string> parts) {
  std::erase(parts, "");
  return fmt::format("<p class=\"quiet\">{}</p>\n",
                     escape(fmt::format("{}", fmt::join(parts, " · "))));
}

// Radio buttons that hide, by CSS alone, the entries which lack the chosen value. Ids and classes
// are numbered, so no user's text reaches a selector.
class Filter {
 public:
  Filter(std::string name, const std::set<std::string>& values)
      : name_(std::move(name)), values_(values.begin(), values.end()) {}

  [[nodiscard]] std::string class_of(const std::string& value) const {
    return fmt::format("{}{}", name_, std::ranges::find(values_, value) - values_.begin());
  }
  [[nodiscard]] std::string buttons() const {
    std::string html =
        fmt::format("<span class=\"group\">{}</span>\n", name_) + button(name_, "all");
    for (const std::string& value : values_) html += button(class_of(value), value);
    return html;
  }
  [[nodiscard]] std::string style() const {
    std::string css;
    for (const std::string& value : values_) {
      css += fmt::format("\n#{0}:checked ~ ul > :not(.{0}) {{ display: none; }}", class_of(value));
    }
    return css;
  }

 private:
  [[nodiscard]] std::string button(const std::string& id, const std::string& text) const {
    return fmt::format(
        "<input type=\"radio\" name=\"{0}\" id=\"{1}\"{2}><label for=\"{1}\">{3}</label>\n", name_,
        id, id == name_ ? " checked" : "", escape(text));
  }

  std::string name_;
  std::vector<std::string> values_;
};

std::string index_page(std::span<const Finding> findings) {
  std::set<std::string> verdicts;
  std::set<std::string> tags;
  for (const Finding& finding : findings) {
    verdicts.emplace(name_of(finding.verdict));
    tags.insert(finding.tags.begin(), finding.tags.end());
  }
  const Filter by_verdict("verdict", verdicts);
  const Filter by_tag("tag", tags);

  std::string body = "<h1>Findings</h1>\n" + by_verdict.buttons() + by_tag.buttons();
  body += "<ul class=\"findings\">\n";
  for (const Finding& finding : findings) {
    std::string classes = by_verdict.class_of(std::string(name_of(finding.verdict)));
    for (const std::string& tag : finding.tags) classes += " " + by_tag.class_of(tag);
    body += fmt::format("<li class=\"{}\"><h2>{} {}</h2>\n<p>{}</p>\n{}</li>\n", classes,
                        link_to(finding), badge(finding.verdict), escape(finding.summary),
                        small_print(finding.tags));
  }
  return page("Findings", by_verdict.style() + by_tag.style(), body + "</ul>\n");
}

// The figures and configurations of one run, or of none.
std::string evidence(const Finding& finding, const std::string& run) {
  std::string html;
  for (const Figure& figure : finding.figures) {
    if (figure.run == run) html += chart(figure);
  }
  for (const Configuration& configuration : finding.configurations) {
    if (configuration.run != run) continue;
    html += fmt::format("<details><summary>Configuration: {}</summary><pre>",
                        escape(configuration.name));
    for (const auto& [key, value] : configuration.settings) {
      html += escape(fmt::format("{} = {}\n", key, value));
    }
    html += "</pre></details>\n";
  }
  return html;
}

std::string finding_page(const Finding& finding, std::span<const Finding> all) {
  std::string body = fmt::format(
      "<nav><a href=\"index.html\">All findings</a></nav>\n<h1>{} {}</h1>\n<p>{}</p>\n"
      "<p class=\"notes\">{}</p>\n",
      escape(finding.title), badge(finding.verdict), escape(finding.summary),
      escape(finding.notes));
  std::vector<std::string> facts{finding.machine.name, finding.machine.driver};
  facts.insert(facts.end(), finding.tags.begin(), finding.tags.end());
  body += small_print(facts) + evidence(finding, "");

  for (const Run& run : finding.runs) {
    body += fmt::format("<section>\n<h2>{} {}</h2>\n<p>{}</p>\n{}{}</section>\n", escape(run.name),
                        badge(run.verdict), escape(run.summary), evidence(finding, run.name),
                        small_print({run.machine.name, run.machine.driver, run.commit, run.date}));
  }
  if (!finding.related.empty()) {
    body += "<h2>Related</h2>\n<ul>\n";
    for (const std::string& id : finding.related) {
      const auto other = std::ranges::find(all, id, &Finding::id);
      body += fmt::format("<li>{}</li>\n", other == all.end() ? escape(id) : link_to(*other));
    }
    body += "</ul>\n";
  }
  return page(finding.title, "", body);
}

}  // namespace

void write_site(const fs::path& folder, std::span<const Finding> findings) {
  make_folder(folder);
  write_file(folder / "style.css", embedded_files().at("site.css"));
  for (const Finding& finding : findings) {
    write_file(folder / file_of(finding), finding_page(finding, findings));
  }
  write_file(folder / "index.html", index_page(findings));
}

}  // namespace splat::bench
