#pragma once

#include "bench/findings/finding.h"

namespace splat::bench {

// Draws the verdict, the summary and the machine from the runs, if there are any.
//
// Where there are sweeps, those count that share the newest one's card and baseline. A variant is
// a flip if it wins on some workload and loses on none, and a keep if it loses on some and wins on
// none. The option is a flip if any variant is, or if its baseline failed the gate, and a keep if
// every variant is. Each engine is judged alone, and their verdicts combine as variants' do.
void conclude(Finding& finding);

}  // namespace splat::bench
