// The origins, the background and the sky's mark, which no format has a standard place for.
#pragma once

#include <span>

#include "formats/models/formats.h"
#include "model/measures.h"

namespace splat {

std::string fix_json(const Fix& fix);
Fix read_fix(const JsonReader& json);

// For a PLY's header, with the origin as scanners write it. Empty if there is nothing to note.
std::string notes_comments(const WriteOptions& options);
void read_notes_comments(const ModelSource& source, std::span<const std::string_view> comments,
                         ModelFile& model);

// As the members of a JSON object. Likewise empty.
std::string notes_members(const WriteOptions& options);
// `extras` may be any JSON.
void read_notes_members(const std::optional<JsonReader>& extras, ModelFile& model);
// Whether a text starts as such an object does.
bool is_notes_object(std::string_view text);

// What to take off positions that come in double precision. Zero if floats serve as they are.
Vec3d origin_near(const Spread& positions);

}  // namespace splat
