// Lays the splats of an SPZ file, version 3, out as texels of four words for shaders.js:
//   0: x, y and z as floats, and the rotation's word
//   1: the bytes of the three scales and the opacity, then those of the colour
//   2 on: the bytes of the higher SH

export const TEXTURE_WIDTH = 4096;

/**
 * @typedef {object} Model
 * @property {number} count
 * @property {number} shCount Coefficients of a colour, with the constant one.
 * @property {boolean} antialiased
 * @property {number} stride Texels of a splat.
 * @property {Uint32Array} texels Whole rows.
 * @property {Float32Array} means
 */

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
 * @returns {Promise<Model>}
 */
export async function readSpz(base64) {
  const file = await unpacked(base64);
  const count = new DataView(file.buffer).getUint32(8, true);
  const [degree, fractionBits, flags] = file.subarray(12);
  const shCount = (degree + 1) ** 2;
  const shBytes = 3 * (shCount - 1);
  const stride = 2 + Math.ceil(shBytes / 16);
  const texels = new Uint32Array(4 * TEXTURE_WIDTH * Math.ceil((count * stride) / TEXTURE_WIDTH));

  let next = 16;
  const means = new Float32Array(3 * count);
  const floats = new Float32Array(texels.buffer);
  const unit = 2 ** -fractionBits;
  for (let i = 0; i < count; ++i) {
    for (let axis = 0; axis < 3; ++axis, next += 3) {
      const fixed = ((file[next] << 8) | (file[next + 1] << 16) | (file[next + 2] << 24)) >> 8;
      floats[4 * stride * i + axis] = means[3 * i + axis] = fixed * unit;
    }
  }
  // The size and new place of the opacity, colour, scales, rotation and SH, in the file's order.
  const bytes = new Uint8Array(texels.buffer);
  for (const [size, place] of [[1, 19], [3, 20], [3, 16], [4, 12], [shBytes, 32]]) {
    for (let i = 0; i < count; ++i) {
      for (let k = 0; k < size; ++k) bytes[16 * stride * i + place + k] = file[next++];
    }
  }
  return { count, shCount, antialiased: (flags & 1) !== 0, stride, texels, means };
}
