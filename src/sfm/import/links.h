// The links by which kept poses lead to their photos and masks. `images` is one link to the photos'
// folder or, if some of them had to be copied, a folder with a link for each of the others.
#pragma once

#include "base/fs.h"
#include "formats/images/orientation.h"
#include "sfm/import/source.h"

namespace splat::capture {

// Leads to the source. The links to single files pass through it, so they hold wherever they go.
inline constexpr const char* kSourceLink = ".source";

// Whether no ordinary camera describes the file, as it is mirrored, or COLMAP cannot open it.
bool needs_copy(const fs::path& photo, Turn turn);
inline bool needs_copy(const fs::path& photo) { return needs_copy(photo, read_turn(photo)); }

// The photo as it is shown, in a format that COLMAP opens. It goes by a file's bytes, not its name.
std::string encode_copy(const fs::path& photo);

// Whether link_photos() made this file in `images`.
bool is_linked_file(const fs::path& path);

// Makes an import in `place` lead to the source's photos and masks as they are now.
void link_photos(const Source& source, const Kept& kept, const fs::path& place);

}  // namespace splat::capture
