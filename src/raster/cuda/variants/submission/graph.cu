// A batch of steps is recorded once and replayed. Only a change of buffers makes a new recording.
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

constexpr size_t kMaxRecordings = 64;  // Each size of render adds one.

Graph record(Pipeline& pipeline, size_t times) {
  constexpr std::string_view kAction = "recording a step";
  cudaStream_t stream = pipeline.queue.stream();
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), kAction);
  launch_at_pace(pipeline, times, Pace::free_running);
  cudaGraph_t captured = nullptr;
  check(cudaStreamEndCapture(stream, &captured), kAction);
  const Owned<cudaGraph_t, cudaGraphDestroy> owner(captured);
  cudaGraphExec_t graph = nullptr;
  check(cudaGraphInstantiate(&graph, captured), kAction);
  return Graph(graph);
}

void submit_graph(Pipeline& pipeline, size_t times) {
  Recordings& recordings = pipeline.recordings;
  const std::tuple key{pipeline.recipe, times, pipeline.queue.timed(), pipeline.limits};
  if (recordings.generation != pipeline.workspace.generation() ||
      !recordings.graphs.contains(key)) {
    launch_at_pace(pipeline, 1,
                   Pace::rehearsal);  // Nothing may be allocated while recording.
    if (recordings.generation != pipeline.workspace.generation() ||
        recordings.graphs.size() >= kMaxRecordings)
      recordings.graphs.clear();
    recordings.generation = pipeline.workspace.generation();
    recordings.graphs[key] = record(pipeline, times);
  }
  check(cudaGraphLaunch(recordings.graphs.at(key).get(), pipeline.queue.stream()),
        "replaying steps");
}

const Registration<SubmissionCode> kSubmissionGraph{"submission", "graph", submit_graph};

}  // namespace
}  // namespace splat::cuda
