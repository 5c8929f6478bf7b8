// Prefix sums within a workgroup. Include it after the workgroup's size is declared.

const uint kPrefixRow = 16;
const uint kPrefixRows = gl_WorkGroupSize.x / kPrefixRow;
shared uint prefix_cells[kPrefixRows][kPrefixRow + 1];  // Padded, so that rows use different banks.
shared uint prefix_rows[kPrefixRows];

uint add_counts(uint a, uint b) { return min(a + b, kCountCeiling); }

struct Prefix {
  uint before, total;
};

// Every thread of the workgroup calls it.
Prefix group_prefix(uint count) {
  barrier();
  prefix_cells[lane() / kPrefixRow][lane() % kPrefixRow] = min(count, kCountCeiling);
  barrier();
  if (lane() < kPrefixRows) {
    uint running = 0;
    UNROLL for (uint i = 0; i < kPrefixRow; ++i) {
      uint cell = prefix_cells[lane()][i];
      prefix_cells[lane()][i] = running;
      running = add_counts(running, cell);
    }
    prefix_rows[lane()] = running;
  }
  barrier();
  Prefix prefix = Prefix(prefix_cells[lane() / kPrefixRow][lane() % kPrefixRow], 0);
  UNROLL for (uint row = 0; row < kPrefixRows; ++row) {
    uint sum = prefix_rows[row];
    prefix.before = add_counts(prefix.before, row < lane() / kPrefixRow ? sum : 0);
    prefix.total = add_counts(prefix.total, sum);
  }
  return prefix;
}
