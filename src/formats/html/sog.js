// Lays runs of a SOG model, version 2, out as texels.js has them. The rotation's word is the file's
// pixel. The second texel holds 16 bits each for the three log scales, the opacity, the colour, and
// the log of the higher SH's gain.
import { strideOf } from "./texels.js";

/** @typedef {import("./downloads.js").Sog} Sog */
/** @typedef {{offset: number, count: number}} Run */

export const UNPACKING = `
Look lookOf(uint turn, uvec4 second) {
  vec3 kept = (bytesOf(turn).xyz / 127.5 - 1.0) * sqrt(0.5);
  vec4 even = vec4(second & 65535u) / 1024.0 - 32.0, odd = vec4(second >> 16) / 1024.0 - 32.0;
  return Look(completed(kept, turn >> 24 & 3u).yzwx, vec3(even.x, odd.x, even.y),
              float(second.y >> 16) / 255.0, vec3(even.z, odd.z, even.w), exp(odd.w));
}`;

/**
 * The worker's whole program. It is sent there as text, so it can name nothing outside itself.
 * @param {MessagePort} port
 * @param {() => HTMLCanvasElement} makeCanvas
 * @param {number} stride
 */
function work(port, makeCanvas, stride) {
  const shWords = 4 * (stride - 2);
  /** @type {WebGL2RenderingContext | null} */
  let gl = null;

  /** @param {number} value */
  const fixed = (value) => Math.min(Math.max(Math.round(1024 * (value + 32)), 0), 65535);

  /**
   * A 2D canvas would multiply the colours by alpha, which holds data too.
   * @param {Blob} image
   */
  async function pixelsOf(image) {
    const exactly = { premultiplyAlpha: "none", colorSpaceConversion: "none" };
    const bitmap = await createImageBitmap(image, /** @type {ImageBitmapOptions} */ (exactly));
    const pixels = new Uint8Array(4 * bitmap.width * bitmap.height);
    if (!gl || gl.isContextLost()) gl = makeCanvas().getContext("webgl2");
    if (!gl) throw new Error("WebGL2 has stopped working");
    const [texture, frame] = [gl.createTexture(), gl.createFramebuffer()];
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.pixelStorei(gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.NONE);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
    gl.bindFramebuffer(gl.FRAMEBUFFER, frame);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    gl.readPixels(0, 0, bitmap.width, bitmap.height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    gl.deleteFramebuffer(frame);
    gl.deleteTexture(texture);
    bitmap.close();
    if (gl.getError() !== gl.NO_ERROR) throw new Error("this device cannot read its images");
    return pixels;
  }

  /**
   * Each entry's words and gain. A model with no higher SH has one entry, of zeros.
   * @param {{count: number, bands: number, codebook: number[]}} section
   * @param {Uint8Array} centroids
   */
  function paletteOf({ count, bands, codebook }, centroids) {
    const bytes = new Uint8ClampedArray(4 * shWords * count).fill(128);
    const gains = new Uint16Array(count);
    const values = new Float32Array(3 * ((bands + 1) ** 2 - 1));
    for (let entry = 0, next = 0; entry < count; ++entry) {
      let largest = 1e-6;
      for (let k = 0; k < values.length; k += 3, next += 4) {
        for (let c = 0; c < 3; ++c) {
          values[k + c] = codebook[centroids[next + c]];
          largest = Math.max(largest, Math.abs(values[k + c]));
        }
      }
      gains[entry] = fixed(Math.log((largest * 128) / 127));
      for (let k = 0; k < values.length; ++k) {
        bytes[4 * shWords * entry + k] = 128 + (127 * values[k]) / largest;
      }
    }
    return { words: new Uint32Array(bytes.buffer), gains };
  }

  /**
   * @param {Sog} sog
   * @param {Run[]} runs
   */
  async function decode({ meta, images }, runs) {
    if (meta.version !== 2) throw new Error("it is not SOG 2");
    const { means, quats, scales, sh0, shN = { count: 1, bands: 0, files: [] } } = meta;
    const names = [means, quats, scales, sh0, shN].flatMap(({ files }) => files);
    const [low, high, turns, sizes, colours, centroids, labels] = await Promise.all(
      names.map((name) => pixelsOf(images[name])),
    );
    const sheets = [low, high, turns, sizes, colours, labels || low];
    const held = Math.min(...sheets.map(({ length }) => length));
    const palette = paletteOf(shN, centroids);
    const sizeOf = Uint16Array.from(scales.codebook, fixed);
    const colourOf = Uint16Array.from(sh0.codebook, fixed);
    const turnWords = new Uint32Array(turns.buffer);
    const { mins, maxs } = means;
    return runs.map(({ offset, count }) => {
      if (4 * (offset + count) > held) throw new Error("it has fewer splats than the index says");
      const texels = new Uint32Array(4 * stride * count);
      const floats = new Float32Array(texels.buffer);
      for (let i = offset, to = 0; i < offset + count; ++i, to += 4 * stride) {
        const at = 4 * i;
        for (let k = 0; k < 3; ++k) {
          const share = ((high[at + k] << 8) | low[at + k]) / 65535;
          const squashed = mins[k] + share * (maxs[k] - mins[k]);
          floats[to + k] = Math.sign(squashed) * Math.expm1(Math.abs(squashed));
        }
        const entry = labels ? labels[at] | (labels[at + 1] << 8) : 0;
        texels[to + 3] = turnWords[i];
        texels[to + 4] = sizeOf[sizes[at]] | (sizeOf[sizes[at + 1]] << 16);
        texels[to + 5] = sizeOf[sizes[at + 2]] | (colours[at + 3] << 16);
        texels[to + 6] = colourOf[colours[at]] | (colourOf[colours[at + 1]] << 16);
        texels[to + 7] = colourOf[colours[at + 2]] | (palette.gains[entry] << 16);
        for (let k = 0; k < shWords; ++k) texels[to + 8 + k] = palette.words[shWords * entry + k];
      }
      return texels;
    });
  }

  port.onmessage = ({ data: { sog, runs }, ports: [reply] }) =>
    decode(sog, runs).then(
      (texels) => reply.postMessage({ texels }, texels.map(({ buffer }) => buffer)),
      (error) => reply.postMessage({ failure: error.message }),
    );
}

export class SogDecoder {
  /** @param {number} shCount */
  constructor(shCount) {
    const stride = strideOf(shCount);
    // This version of TypeScript does not know the class.
    const Offscreen = Reflect.get(window, "OffscreenCanvas");
    const trial = Offscreen && new Offscreen(1, 1).getContext("webgl2");
    if (trial) {
      const text = `(${work})(self, () => new OffscreenCanvas(1, 1), ${stride})`;
      this.port = new Worker(URL.createObjectURL(new Blob([text], { type: "text/javascript" })));
    } else {
      const { port1, port2 } = new MessageChannel();
      work(port2, () => document.createElement("canvas"), stride);
      this.port = port1;
    }
  }

  /**
   * @param {Sog} sog
   * @param {Run[]} runs
   * @returns {Promise<Uint32Array[]>} The texels of each.
   */
  decode(sog, runs) {
    const { port1, port2 } = new MessageChannel();
    this.port.postMessage({ sog, runs }, [port2]);
    return new Promise((resolve, reject) => {
      port1.onmessage = ({ data: { texels, failure } }) => {
        port1.close();
        if (texels) resolve(texels);
        else reject(new Error(failure));
      };
    });
  }
}
