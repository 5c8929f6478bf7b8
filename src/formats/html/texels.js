// How splats lie in the renderer's texture. Each has a slot of texels, which are four words:
//   0: x, y and z as floats, and a word for the rotation
//   1: the scales, opacity and colour
//   2 on: the higher SH, a byte each, from -1 at 0 to 0 at 128

export const TEXTURE_WIDTH = 4096;

/**
 * @typedef {object} Layout
 * @property {number} slots
 * @property {number} shCount Coefficients of a colour, with the constant one.
 * @property {boolean} antialiased
 * @property {string} unpacking GLSL for lookOf(), which reads the rotation's word and texel 1.
 */
/** @typedef {{slot: number, count: number}} Span */
/** @typedef {{slot: number, texels: Uint32Array}} Piece Splats for the slots from this one on. */
/**
 * New splats, and all the slots that are to be drawn once they are in place.
 * @typedef {{pieces: Piece[], spans: Span[]}} Change
 */

/** @type {(shCount: number) => number} The texels of a slot. */
export const strideOf = (shCount) => 2 + Math.ceil((3 * (shCount - 1)) / 16);
