// What differs between systems in running other programs.
#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace splat::platform {

// A sentence that tells the user how to install `packages`.
std::string install_advice(std::string_view packages);

// Two joined sockets, which `exec` closes. Calls on the first never block. Nothing, with errno set,
// if there are none to be had.
std::optional<std::array<int, 2>> socket_pair();

// For a child, between `fork` and `exec`: has it killed when `parent` ends, however that happens.
void end_with(pid_t parent);

// How `end_with` works where the kernel has no such service: through a process that watches both.
void end_with_by_watching(pid_t parent);

}  // namespace splat::platform
