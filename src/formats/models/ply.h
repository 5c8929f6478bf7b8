// What the standard and the compressed PLY have in common.
#pragma once

#include "formats/models/formats.h"
#include "formats/models/ply_table.h"

namespace splat {

// The names of the SH above degree 0: all red, all green, all blue. Those of the bands up to
// `degree`, in a file that holds `stored_degree`.
std::vector<std::string> rest_names(int degree, int stored_degree);

int stored_sh_degree(const ModelSource& source, const PlyTable& table);

std::string ply_element(std::string_view name, size_t rows, std::string_view type,
                        const std::vector<std::string>& properties);
std::string ply_header(const Splats& splats, const WriteOptions& options,
                       std::string_view elements);

}  // namespace splat
