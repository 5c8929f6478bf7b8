#pragma once

#include "data/capture.h"
#include "data/dataset_io.h"
#include "data/unzipped.h"

namespace splat {

// Fits each camera to its photo, and gives the pinhole views. Shots that cannot be used leave
// `capture`, with a warning. If `photos_optional` and there is no photo, the model's sizes stand.
// `zip` is what the files were unpacked from, or null.
Dataset make_views(Capture& capture, const DatasetOptions& options, bool photos_optional,
                   const std::shared_ptr<const Unzipped>& zip);

}  // namespace splat
