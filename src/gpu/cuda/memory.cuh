// Owners of CUDA resources, and the account of device memory.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace splat::cuda {

// Throws Error, saying what was being done.
void check(cudaError_t status, std::string_view action);

template <auto kDestroy>
struct Destroyer {
  template <class T>
  void operator()(T* handle) const {
    kDestroy(handle);
  }
};
template <class Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<kDestroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Graph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;
template <class T>
using Pinned = Owned<T*, cudaFreeHost>;

Stream make_stream();
Event make_event();

template <class T>
Pinned<T> make_pinned(size_t count) {
  void* data = nullptr;
  check(cudaMallocHost(&data, count * sizeof(T)), "locking host memory");
  return Pinned<T>(static_cast<T*>(data));
}

// Every device allocation of one Card. It must outlive its buffers.
class Memory {
 public:
  struct Release {
    Memory* memory;
    size_t bytes;
    void operator()(void* data) const;
  };
  template <class T>
  using Buffer = std::unique_ptr<T, Release>;

  // The limit is what the card has free, less a little for the driver, or `max_bytes` if that is
  // less and not zero. An error for lack of memory gives the advice.
  Memory(size_t max_bytes, std::string_view advice);

  template <class T>
  Buffer<T> allocate(size_t count) {
    return Buffer<T>(static_cast<T*>(take(count * sizeof(T))), {this, count * sizeof(T)});
  }
  [[nodiscard]] size_t limit() const { return limit_; }
  [[nodiscard]] size_t peak() const { return peak_; }

 private:
  void* take(size_t bytes);

  std::string advice_;
  size_t limit_ = 0;
  size_t used_ = 0;
  size_t peak_ = 0;
};

template <class T>
using Buffer = Memory::Buffer<T>;

template <class T>
size_t bytes_of(const Buffer<T>& buffer) {
  return buffer ? buffer.get_deleter().bytes : 0;
}

// Named buffers that hold nothing of value between steps. Each is made, zeroed, when first asked
// for, so a variant pays only for its own and a steady step allocates nothing.
class Workspace {
 public:
  Workspace(Memory& memory, cudaStream_t stream) : memory_(memory), stream_(stream) {}

  template <class T>
  T* get(std::string_view name, size_t count) {
    return static_cast<T*>(find(name, count * sizeof(T)));
  }
  void release(std::string_view name);
  void clear();
  // Changes whenever an address given out earlier has become invalid.
  [[nodiscard]] size_t generation() const { return generation_; }

 private:
  void* find(std::string_view name, size_t bytes);

  Memory& memory_;
  cudaStream_t stream_;
  std::map<std::string, Buffer<std::byte>, std::less<>> buffers_;
  size_t generation_ = 0;
};

}  // namespace splat::cuda
