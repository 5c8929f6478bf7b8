// Lays the splats of an SPZ file, version 3, out as texels.js has them. The second texel holds the
// bytes of the three scales and the opacity, then those of the colour.
import { strideOf } from "./texels.js";

const UNPACKING = `
Look lookOf(uint turn, uvec4 second) {
  uvec3 fields = uvec3(turn) >> uvec3(20, 10, 0);
  vec3 kept = vec3(fields & 511u) * (sqrt(0.5) / 511.0) * (1.0 - 2.0 * vec3(fields >> 9 & 1u));
  vec4 shape = bytesOf(second.x);
  vec3 constant = (bytesOf(second.y).rgb / 255.0 - 0.5) / 0.15;
  return Look(completed(kept, turn >> 30), shape.xyz / 16.0 - 10.0, shape.w / 255.0, constant, 1.0);
}`;

/** @param {string} base64 */
async function unpacked(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  /** @type {ReadableStream} */
  const stream = new Blob([bytes]).stream();
  // This version of TypeScript does not know the class.
  const gunzip = new (Reflect.get(window, "DecompressionStream"))("gzip");
  return new Uint8Array(await new Response(stream.pipeThrough(gunzip)).arrayBuffer());
}

/**
 * @param {string} base64
 * @returns {Promise<{layout: import("./texels.js").Layout, texels: Uint32Array}>}
 */
export async function readSpz(base64) {
  const file = await unpacked(base64);
  const count = new DataView(file.buffer).getUint32(8, true);
  const [degree, fractionBits, flags] = file.subarray(12);
  const shCount = (degree + 1) ** 2;
  const shBytes = 3 * (shCount - 1);
  const stride = strideOf(shCount);
  const texels = new Uint32Array(4 * stride * count);

  let next = 16;
  const floats = new Float32Array(texels.buffer);
  const unit = 2 ** -fractionBits;
  for (let i = 0; i < count; ++i) {
    for (let axis = 0; axis < 3; ++axis, next += 3) {
      const fixed = ((file[next] << 8) | (file[next + 1] << 16) | (file[next + 2] << 24)) >> 8;
      floats[4 * stride * i + axis] = fixed * unit;
    }
  }
  // The size and new place of the opacity, colour, scales, rotation and SH, in the file's order.
  const bytes = new Uint8Array(texels.buffer);
  for (const [size, place] of [[1, 19], [3, 20], [3, 16], [4, 12], [shBytes, 32]]) {
    for (let i = 0; i < count; ++i) {
      for (let k = 0; k < size; ++k) bytes[16 * stride * i + place + k] = file[next++];
    }
  }
  const antialiased = (flags & 1) !== 0;
  return { layout: { slots: count, shCount, antialiased, unpacking: UNPACKING }, texels };
}
