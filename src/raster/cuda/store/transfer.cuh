// Moving a table to and from the host's Splats.
#pragma once

#include "raster/cuda/store/store.cuh"

namespace splat::cuda {

// Some splats' arrays, laid out as in Splats, on the device.
struct Parcel {
  Vec3f* means;
  Vec3f* log_scales;
  Quat<float>* rotations;
  float* opacity_logits;
  Vec3f* sh;
  uint32_t first, count;
  int sh_degree;

  [[nodiscard]] __device__ Vec3f* coefficients(uint32_t i) const {
    return sh + static_cast<size_t>(i) * sh_count(sh_degree);
  }
  [[nodiscard]] __device__ float* bands(uint32_t i) const {
    return reinterpret_cast<float*>(coefficients(i) + 1);
  }
};

template <class TableLayout>
__global__ void unpack_parcel(Parcel parcel, Table table) {
  const uint32_t i = thread();
  if (i >= parcel.count) return;
  const Row row = table.row(parcel.first + i);
  const Core core = core_of(
      {parcel.means[i], parcel.log_scales[i], parcel.rotations[i], parcel.opacity_logits[i]},
      *parcel.coefficients(i));
  TableLayout::set_core(row, 0, core[0]);
  TableLayout::set_core(row, 1, core[1]);
  for (int group = 0; TableLayout::band_cell(group) < table.columns; ++group) {
    Group values{};
    for (int k = 0; k < kGroupSize; ++k) {
      const int index = group * kGroupSize + k;
      if (index < band_values(parcel.sh_degree)) values[k] = parcel.bands(i)[index];
    }
    TableLayout::set_band(row, group, values);
  }
}

template <class TableLayout>
__global__ void pack_parcel(Table table, Parcel parcel) {
  const uint32_t i = thread();
  if (i >= parcel.count) return;
  const Row row = table.row(parcel.first + i);
  const Core core{TableLayout::core(row, 0).values(), TableLayout::core(row, 1).values()};
  const Geometry<float> geometry = geometry_of(core);
  parcel.means[i] = geometry.mean;
  parcel.log_scales[i] = geometry.log_scale;
  parcel.rotations[i] = geometry.rotation;
  parcel.opacity_logits[i] = geometry.opacity_logit;
  *parcel.coefficients(i) = constant_band_of(core);
  for (int group = 0; group < band_groups(parcel.sh_degree); ++group) {
    Group values{};
    if (TableLayout::band_cell(group) < table.columns)
      values = TableLayout::band(row, group).values();
    for (int k = 0; k < kGroupSize; ++k) {
      const int index = group * kGroupSize + k;
      if (index < band_values(parcel.sh_degree)) parcel.bands(i)[index] = values[k];
    }
  }
}

// Calls `action` with parcels, in the scratch buffer, that together cover `splats`.
template <class Action>
void for_each_parcel(Workspace& workspace, const Splats& splats, const Action& action) {
  const auto total = static_cast<uint32_t>(splats.size());
  // A quarter of the splats take less of the buffer than a reordering does.
  const size_t size = clamped(divide_up(total, 4U), 1U << 10, 1U << 17);
  auto* means = workspace.get<Vec3f>(kScratch, size * (4 + sh_count(splats.sh_degree)));
  auto* rotations = reinterpret_cast<Quat<float>*>(means + 2 * size);
  Parcel parcel{means,
                means + size,
                rotations,
                reinterpret_cast<float*>(rotations + size),
                means + 4 * size,
                0,
                0,
                splats.sh_degree};
  for (; parcel.first < total; parcel.first += parcel.count) {
    parcel.count = std::min(static_cast<uint32_t>(size), total - parcel.first);
    action(parcel);
  }
}

// Calls `move(device, host, count)` for each of a parcel's arrays.
template <class HostSplats, class Move>
void for_each_array(const Parcel& parcel, HostSplats& splats, const Move& move) {
  const size_t coefficients = sh_count(parcel.sh_degree);
  move(parcel.means, &splats.means[parcel.first], parcel.count);
  move(parcel.log_scales, &splats.log_scales[parcel.first], parcel.count);
  move(parcel.rotations, &splats.rotations[parcel.first], parcel.count);
  move(parcel.opacity_logits, &splats.opacity_logits[parcel.first], parcel.count);
  move(parcel.sh, &splats.sh[parcel.first * coefficients], parcel.count * coefficients);
}

template <class TableLayout>
void write_table(Queue& queue, Workspace& workspace, Table table, const Splats& splats) {
  for_each_parcel(workspace, splats, [&](const Parcel& parcel) {
    for_each_array(parcel, splats, [&](auto* device, const auto* host, size_t count) {
      queue.upload(device, host, count);
    });
    queue.launch(unpack_parcel<TableLayout>, cover(parcel.count), parcel, table);
  });
  queue.wait();
}

template <class TableLayout>
Splats read_table(Queue& queue, Workspace& workspace, Table table, Splats splats) {
  for_each_parcel(workspace, splats, [&](const Parcel& parcel) {
    queue.launch(pack_parcel<TableLayout>, cover(parcel.count), table, parcel);
    for_each_array(parcel, splats, [&](const auto* device, auto* host, size_t count) {
      queue.download(host, device, count);
    });
  });
  return splats;
}

}  // namespace splat::cuda
