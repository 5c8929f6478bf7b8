#pragma once

#include <functional>

namespace splat::cli {

// As with_threads(), but it also limits the loops of the program's background threads, until the
// next call.
int on_threads(int threads, const std::function<int()>& work);

}  // namespace splat::cli
