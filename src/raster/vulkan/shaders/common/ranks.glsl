// Threads numbered by their subgroups, and four small prefix sums at once in that order. Include it
// after the workgroup's size is declared, which must be a power of two.

// Fewer than gl_SubgroupSize if the workgroup is smaller.
uint subgroup_threads() { return gl_WorkGroupSize.x / gl_NumSubgroups; }
uint member() { return gl_SubgroupID * subgroup_threads() + gl_SubgroupInvocationID; }

struct Ranks {
  uvec4 before, total;
};

shared uvec2 rank_cells[2][gl_WorkGroupSize.x / kSmallestSubgroup];

uvec2 bytes_to_halves(uint bytes) { return uvec2(bytes, bytes >> 8) & 0x00ff00ff; }
uvec4 halves_to_words(uvec2 halves) { return uvec4(halves & 0xffff, halves >> 16); }

// Every thread calls it, with a count in each byte. Those before any thread must add up to under
// 256. It has a barrier, and two calls with no other between them take different `cells`, 0 and 1.
Ranks rank_counts(uint counts, uint cells) {
  uvec2 before = bytes_to_halves(subgroupExclusiveAdd(counts));
  if (gl_SubgroupInvocationID == subgroup_threads() - 1) {
    rank_cells[cells][gl_SubgroupID] = before + bytes_to_halves(counts);
  }
  barrier();
  uvec2 total = uvec2(0);
  for (uint i = 0; i < gl_NumSubgroups; ++i) {
    if (i == gl_SubgroupID) before += total;
    total += rank_cells[cells][i];
  }
  return Ranks(halves_to_words(before), halves_to_words(total));
}
