#include <algorithm>

#include "base/mebibytes.h"
#include "gpu/cuda/memory.cuh"
#include "splat/error.h"

namespace splat::cuda {
namespace {

std::string size_text(size_t bytes) { return std::to_string(mebibytes(bytes)) + " MiB"; }

}  // namespace

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  std::string message =
      "the GPU failed while " + std::string(action) + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) message += "; make more GPU memory available";
  throw Error(message);
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
  return Event(event);
}

void Memory::Release::operator()(void* data) const {
  cudaFree(data);
  memory->used_ -= bytes;
}

Memory::Memory(size_t max_bytes, std::string_view advice) : advice_(advice) {
  size_t total = 0;
  check(cudaMemGetInfo(&limit_, &total), "starting");
  // The driver rounds allocations up, and keeps kernels and recorded steps on the card too.
  constexpr size_t kDriverBytes = size_t{256} << 20U;
  limit_ -= std::min(limit_ / 8, kDriverBytes);
  if (max_bytes > 0) limit_ = std::min(limit_, max_bytes);
}

void* Memory::take(size_t bytes) {
  void* data = nullptr;
  const cudaError_t status = used_ + bytes > limit_ ? cudaErrorMemoryAllocation
                                                    : cudaMalloc(&data, std::max<size_t>(bytes, 1));
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw Error("the GPU is out of memory: " + size_text(bytes) + " more is needed, with " +
                size_text(used_) + " of " + size_text(limit_) + " in use; " + advice_ +
                ", or make more GPU memory available");
  }
  check(status, "allocating");
  used_ += bytes;
  peak_ = std::max(peak_, used_);
  return data;
}

void* Workspace::find(std::string_view name, size_t bytes) {
  const auto found = buffers_.find(name);
  if (found != buffers_.end() && bytes_of(found->second) >= bytes) return found->second.get();
  release(name);
  Buffer<std::byte> buffer = memory_.allocate<std::byte>(bytes);
  check(cudaMemsetAsync(buffer.get(), 0, bytes, stream_), "clearing a buffer");
  return buffers_.emplace(name, std::move(buffer)).first->second.get();
}

void Workspace::release(std::string_view name) { generation_ += buffers_.erase(std::string(name)); }

void Workspace::clear() {
  buffers_.clear();
  ++generation_;
}

}  // namespace splat::cuda
