// The backward pass over segments. A workgroup takes one from the queue and blends its painters
// again, front to back, a batch of 32 at a time.
//
// Eight threads take each quarter of the patch, a twin apiece, and walk only the splats that
// painted that quarter. After eight steps their terms meet in shared memory, and each of them sums
// one step.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "step/segments.glsl"
#include "step/write_sums.glsl"

const uint kBatch = kQuarters * kQuarterTwins;
const uint kSteps = kQuarterTwins;
const uint kInFlight = 4;     // Steps that are taken without a branch between them.
const uint kAbsent = kBatch;  // The entry that fills out a walk.
const uint kSumQuads = kSumCount / 4;

layout(local_size_x = kBatch) in;
#include "common/ranks.glsl"

// Rows are padded so that neighbouring ones use different banks.
shared Entry entries[kBatch + 1];
shared uint batch_splats[kBatch];
shared uint walks[kQuarters][kBatch + 4];
shared vec4 pixels[kQuarters][2 * kQuarterTwins + 1];  // See gradient_and_error.
shared vec4 terms[kSteps][kBatch + 1];                 // A twin's g, then its weights.
shared vec4 totals[kBatch * kSumQuads];

uint own_quarter() { return member() / kQuarterTwins; }

vec2 by_red, by_green, by_blue;  // The gradient of the twin's colour.
// Both are kMaxAlpha times what their names say, which suits coverages.
vec2 transmittance;
vec2 to_come;  // The gradient, dotted with the colour that is yet to be added.

struct PixelState {
  vec3 gradient;
  float transmittance, to_come;
};

PixelState load_pixel(Segment segment, uint i) {
  ivec2 pixel = ivec2(halves_of(segment.corner) * kPatchSize + twin_place(member()) + uvec2(i, 0));
  uint notes = segment.first_notes + segment.number * kPatchesPerTile;
  vec4 end = uintBitsToFloat(NOTED(segment.first_notes, 2 * member() + i));
  vec4 start = uintBitsToFloat(NOTED(notes, 2 * member() + i));
  if (segment.number == 0) start = vec4(0, 0, 0, contains(pixel));
  vec4 own = gradient_and_error(contains(pixel) ? place_of(pixel) : 0);
  pixels[own_quarter()][member() % kQuarterTwins * 2 + i] = own;
  return PixelState(own.rgb, start.w, dot(own.rgb, end.rgb - start.rgb));
}

void load_twin(Segment segment) {
  PixelState left = load_pixel(segment, 0), right = load_pixel(segment, 1);
  by_red = vec2(left.gradient.r, right.gradient.r);
  by_green = vec2(left.gradient.g, right.gradient.g);
  by_blue = vec2(left.gradient.b, right.gradient.b);
  transmittance = kMaxAlpha * vec2(left.transmittance, right.transmittance);
  to_come = kMaxAlpha * vec2(left.to_come, right.to_come);
}

// Gives the twin's terms.
vec4 add_entry(Entry entry, vec2 offset) {
  vec2 coverage = coverages(entry, offset);
  bvec2 open = greaterThan(transmittance, vec2(kMaxAlpha * kFinishedTransmittance));
  vec2 weight = coverage * transmittance;
  vec3 colour = colour_of(entry);
  vec2 own = weight * (colour.r * by_red + colour.g * by_green + colour.b * by_blue);
  transmittance -= kMaxAlpha * weight;
  to_come -= kMaxAlpha * own;
  vec2 g = own - weight / transmittance * to_come;
  bvec2 uncapped = lessThan(coverage, vec2(1));
  return vec4(mix(vec2(0), g, bvec2(uncapped.x && open.x, uncapped.y && open.y)), weight);
}

void walk(uint first, vec2 offset) {
  // A write to shared memory would hold back the reads of the entries after it.
  vec4 found[kInFlight];
  UNROLL for (uint j = 0; j < kInFlight; ++j) {
    found[j] = add_entry(entries[walks[own_quarter()][first + j]], offset);
  }
  UNROLL for (uint j = 0; j < kInFlight; ++j) terms[first % kSteps + j][member()] = found[j];
}

// Over the thread's quarter, with moments about its middle.
float[kSumCount] sum_step(uint step) {
  vec3 by_one = vec3(0);  // Sums of g times 1, x and x².
  vec2 by_y = vec2(0);    // Of g·y times 1 and x.
  float by_yy = 0;
  vec4 weighted = vec4(0);
  vec2 plain = vec2(0);  // Of the weight and of |g|.
  uint quarter = own_quarter();
  UNROLL for (uint row = 0; row < 4; ++row) {
    vec4 left = terms[step][quarter * kQuarterTwins + 2 * row];
    vec4 right = terms[step][quarter * kQuarterTwins + 2 * row + 1];
    float outer = left.x + right.y, inner = left.y + right.x;
    vec3 along = vec3(outer + inner, 1.5 * (right.y - left.x) + 0.5 * (right.x - left.y),
                      2.25 * outer + 0.25 * inner);
    float y = float(row) - 1.5;
    by_one += along;
    by_y += y * along.xy;
    by_yy += y * y * along.x;
    weighted += left.z * pixels[quarter][4 * row];
    weighted += left.w * pixels[quarter][4 * row + 1];
    weighted += right.z * pixels[quarter][4 * row + 2];
    weighted += right.w * pixels[quarter][4 * row + 3];
    plain += vec2(left.z + left.w, abs(left.x) + abs(left.y)) +
             vec2(right.z + right.w, abs(right.x) + abs(right.y));
  }
  return float[](by_one.x, by_one.y, by_y.x, by_one.z, by_y.y, by_yy, weighted.r, weighted.g,
                 weighted.b, plain.x, weighted.w, plain.y);
}

// Every thread calls it. Two quarters may have the same entry, so they add to its totals in turn.
void add_steps(uint first) {
  uint step = member() % kSteps;
  uint index = walks[own_quarter()][first + step];
  float v[kSumCount] = sum_step(step);
  Entry entry = entries[index];
  move_to_splat(v, centre_of(entry) - quarter_middle(own_quarter()), colour_of(entry));
  UNROLL for (uint quarter = 0; quarter < kQuarters; ++quarter) {
    if (quarter == own_quarter() && index != kAbsent) {
      UNROLL for (uint i = 0; i < kSumQuads; ++i) {
        totals[index * kSumQuads + i] += vec4(v[4 * i], v[4 * i + 1], v[4 * i + 2], v[4 * i + 3]);
      }
    }
    barrier();
  }
}

// Every thread calls it, with a painter or 0. Gives the steps of the longest walk.
uint plan_walks(uint painter, Entry entry) {
  UNROLL for (uint quarter = 0; quarter < kQuarters; ++quarter) walks[quarter][member()] = kAbsent;
  uint bits = painter % (1u << kQuarters);
  Ranks ranks = rank_counts(quarter_counts(bits), 0);
  if ((bits & 1) != 0) walks[0][ranks.before.x] = member();
  if ((bits & 2) != 0) walks[1][ranks.before.y] = member();
  if ((bits & 4) != 0) walks[2][ranks.before.z] = member();
  if ((bits & 8) != 0) walks[3][ranks.before.w] = member();
  entries[member()] = entry;
  batch_splats[member()] = splat_of(painter);
  UNROLL for (uint i = 0; i < kSumQuads; ++i) totals[i * kBatch + member()] = vec4(0);
  barrier();
  return max(max(ranks.total.x, ranks.total.y), max(ranks.total.z, ranks.total.w));
}

// Neighbouring threads take neighbouring addresses. All reads come first, so that they overlap.
void commit_totals(uint size) {
  const uint kTurns = 3;
  const uint kTogether = kTurns * kBatch / kSumCount;
  for (uint first = 0; first < size; first += kTogether) {
    float values[kTurns];
    uint splats[kTurns];
    UNROLL for (uint turn = 0; turn < kTurns; ++turn) {
      uint i = turn * kBatch + member();
      vec4 quad = totals[first * kSumQuads + i / 4];
      vec2 two = member() % 4 < 2 ? quad.xy : quad.zw;
      values[turn] = member() % 2 == 0 ? two.x : two.y;
      splats[turn] = batch_splats[first + i / kSumCount];
    }
    UNROLL for (uint turn = 0; turn < kTurns; ++turn) {
      uint index = (turn * kBatch + member()) % kSumCount;
      if (values[turn] != 0) add_to_sum(splats[turn], index, values[turn]);
    }
  }
}

// The last one again, past the end.
uint load_painter(Segment segment, uint first) {
  return PAINTER(segment.first_painter + min(first + member(), segment.painters - 1));
}

void main() {
  if (workgroup() >= queued_segments()) return;
  Segment segment = queued_segment(workgroup());
  // Splats are named two batches ahead and fetched one, so that neither load stalls the blending.
  uint next = load_painter(segment, 0);
  uint later = load_painter(segment, kBatch);
  load_twin(segment);
  RawSprite sprite = load_sprite(splat_of(next));
  if (member() == 0) entries[kAbsent] = kInvisible;
  vec2 middle = middle_of(halves_of(segment.corner) * kPatchSize);
  vec2 offset = vec2(twin_place(member())) - kPatchMiddle;

  for (uint done = 0; done < segment.painters; done += kBatch) {
    uint size = min(segment.painters - done, kBatch);
    uint steps = plan_walks(member() < size ? next : 0, coverage_entry(sprite, middle));
    next = later;
    sprite = load_sprite(splat_of(next));
    later = load_painter(segment, done + 2 * kBatch);

    for (uint first = 0; first < steps; first += kSteps) {
      walk(first, offset);
      // If these are left out, their rows are summed only for kAbsent.
      if (first + kInFlight < steps) walk(first + kInFlight, offset);
      barrier();
      add_steps(first);
    }
    commit_totals(size);
  }
}
