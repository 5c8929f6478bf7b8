// The exported page that streams its splats from the files beside it.
import { Downloads } from "./downloads.js";
import { readLeaves } from "./levels.js";
import { present, report, scene } from "./stage.js";
import { Streamer } from "./streamer.js";

const DESKTOP_BUDGET = 3000000;
const PHONE_BUDGET = 1000000;
// Of the files that are kept, for each splat of the budget. A splat takes about half as many.
const KEPT_BYTES = 32;

function chosenBudget() {
  const asked = new URLSearchParams(location.search).get("budget");
  const isPhone = matchMedia("(pointer: coarse)").matches;
  if (asked === null) return isPhone ? PHONE_BUDGET : DESKTOP_BUDGET;
  if (!/^[1-9]\d*$/.test(asked)) throw new Error("The address's budget takes a count of splats.");
  return Number(asked);
}

present(async (path) => {
  if (location.protocol === "file:") {
    throw new Error(
      "This page needs a web server. To try it, run python3 -m http.server in its folder, " +
        "and open the address that it prints.",
    );
  }
  const budget = chosenBudget();
  const downloads = new Downloads(KEPT_BYTES * budget, report);
  const leaves = await readLeaves(new URL(path, location.href).href, downloads);
  return new Streamer(leaves, downloads, budget, scene);
});
