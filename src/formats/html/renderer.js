// Blends a model's splats from far to near with WebGL2.
import { axesOf } from "./pose.js";
import { FRAGMENT_SHADER, vertexShader } from "./shaders.js";
import { strideOf, TEXTURE_WIDTH } from "./texels.js";

/**
 * @param {WebGL2RenderingContext} gl
 * @param {import("./texels.js").Layout} layout
 */
function link(gl, layout) {
  const program = gl.createProgram();
  const vertex = gl.createShader(gl.VERTEX_SHADER);
  const fragment = gl.createShader(gl.FRAGMENT_SHADER);
  if (!program || !vertex || !fragment) throw new Error("WebGL2 has stopped working.");
  gl.shaderSource(vertex, vertexShader(layout));
  gl.shaderSource(fragment, FRAGMENT_SHADER);
  for (const shader of [vertex, fragment]) {
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
    const cause = gl.getShaderInfoLog(vertex) || gl.getProgramInfoLog(program);
    throw new Error(`This device cannot run the renderer: ${cause}`);
  }
  return program;
}

/**
 * @param {WebGL2RenderingContext} gl
 * @param {number} texels
 */
function allocate(gl, texels) {
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
  gl.texStorage2D(gl.TEXTURE_2D, 1, gl.RGBA32UI, TEXTURE_WIDTH, Math.ceil(texels / TEXTURE_WIDTH));
  if (gl.getError() !== gl.NO_ERROR) throw new Error("The scene is too large for this device.");
}

export class Renderer {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./texels.js").Layout} layout
   * @param {{background: number[], near: number}} scene
   */
  constructor(canvas, layout, { background: [red, green, blue, alpha], near }) {
    const gl = canvas.getContext("webgl2", { antialias: false, depth: false });
    if (!gl) throw new Error("This page needs a browser with WebGL2.");
    this.gl = gl;
    this.canvas = canvas;
    this.count = 0;
    const program = link(gl, layout);
    gl.useProgram(program);
    this.uniform = (/** @type {string} */ name) => gl.getUniformLocation(program, name);
    gl.uniform1f(this.uniform("near"), near);
    this.stride = strideOf(layout.shCount);
    allocate(gl, this.stride * layout.slots);

    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.enableVertexAttribArray(0);
    gl.vertexAttribIPointer(0, 1, gl.UNSIGNED_INT, 0, 0);
    gl.vertexAttribDivisor(0, 1);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.clearColor(red, green, blue, alpha);

    // In 8 bits, faint splats round away and bright ones are clipped.
    const hasFloats =
      gl.getExtension("EXT_color_buffer_float") || gl.getExtension("EXT_color_buffer_half_float");
    this.format = hasFloats ? gl.RGBA16F : gl.RGBA8;
    this.size = "";
    this.target = gl.createFramebuffer();
    const pixels = gl.createRenderbuffer();
    gl.bindRenderbuffer(gl.RENDERBUFFER, pixels);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.target);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, pixels);
  }

  /** @param {import("./texels.js").Piece} piece */
  put({ slot, texels }) {
    const { gl } = this;
    const first = this.stride * slot;
    const end = first + texels.length / 4;
    // The rest of a row, then whole rows, then the start of one.
    for (let place = first; place < end; ) {
      const [x, y] = [place % TEXTURE_WIDTH, Math.floor(place / TEXTURE_WIDTH)];
      const width = Math.min(TEXTURE_WIDTH - x, end - place);
      const rows = width === TEXTURE_WIDTH ? Math.floor((end - place) / width) : 1;
      const part = texels.subarray(4 * (place - first));
      gl.texSubImage2D(gl.TEXTURE_2D, 0, x, y, width, rows, gl.RGBA_INTEGER, gl.UNSIGNED_INT, part);
      place += width * rows;
    }
  }

  /** @param {Uint32Array} order Farthest first. */
  setOrder(order) {
    this.gl.bufferData(this.gl.ARRAY_BUFFER, order, this.gl.DYNAMIC_DRAW);
    this.count = order.length;
  }

  /**
   * @param {import("./pose.js").Pose} pose
   * @param {number[]} size
   */
  draw(pose, [width, height]) {
    const { gl, uniform } = this;
    if (this.size !== `${width} ${height}`) {
      this.size = `${width} ${height}`;
      Object.assign(this.canvas, { width, height });
      gl.renderbufferStorage(gl.RENDERBUFFER, this.format, width, height);
      gl.viewport(0, 0, width, height);
    }
    gl.uniformMatrix3fv(uniform("axes"), false, axesOf(pose).flat());
    gl.uniform3fv(uniform("eye"), pose.eye);
    gl.uniform2f(uniform("size"), width, height);
    gl.uniform1f(uniform("focal"), pose.zoom * Math.min(width, height));
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.target);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, this.count);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, null);
    gl.blitFramebuffer(0, 0, width, height, 0, height, width, 0, gl.COLOR_BUFFER_BIT, gl.NEAREST);
  }
}
