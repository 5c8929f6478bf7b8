// The exported page that has its splats inside it.
import { readSpz } from "./spz.js";
import { present } from "./stage.js";

present(async (base64) => {
  const { layout, texels } = await readSpz(base64);
  const changes = [{ pieces: [{ slot: 0, texels }], spans: [{ slot: 0, count: layout.slots }] }];
  return { layout, change: () => changes.pop() || null, busy: false };
});
