// A box is [left, top, right, bottom]. A matrix is 16 numbers in WebGL's order.
() => {
  function boxAround(points) {
    const box = [Infinity, Infinity, -Infinity, -Infinity];
    for (const { x, y } of points) {
      box[0] = Math.min(box[0], x);
      box[1] = Math.min(box[1], y);
      box[2] = Math.max(box[2], x);
      box[3] = Math.max(box[3], y);
    }
    return box;
  }

  const boxOf = ({ x, y, width, height }) => [x, y, x + width, y + height];
  const isSolid = (box) => box[2] > box[0] && box[3] > box[1];
  const holds = (box, x, y) => box[0] <= x && x < box[2] && box[1] <= y && y < box[3];
  const middle = (box) => ({ x: (box[0] + box[2]) / 2, y: (box[1] + box[3]) / 2 });

  const cornersOf = ([left, top, right, bottom]) => [
    { x: left, y: top },
    { x: right, y: top },
    { x: right, y: bottom },
    { x: left, y: bottom },
  ];

  const overlap = (a, b) => [
    Math.max(a[0], b[0]),
    Math.max(a[1], b[1]),
    Math.min(a[2], b[2]),
    Math.min(a[3], b[3]),
  ];

  const union = (a, b) => [
    Math.min(a[0], b[0]),
    Math.min(a[1], b[1]),
    Math.max(a[2], b[2]),
    Math.max(a[3], b[3]),
  ];

  function multiply(a, b) {
    const product = new Array(16);
    for (let i = 0; i < 16; i++) {
      const row = i % 4;
      const column = i - row;
      product[i] =
        a[row] * b[column] +
        a[row + 4] * b[column + 1] +
        a[row + 8] * b[column + 2] +
        a[row + 12] * b[column + 3];
    }
    return product;
  }

  const transform = (m, { x, y, z }) => ({
    x: m[0] * x + m[4] * y + m[8] * z + m[12],
    y: m[1] * x + m[5] * y + m[9] * z + m[13],
    z: m[2] * x + m[6] * y + m[10] * z + m[14],
    w: m[3] * x + m[7] * y + m[11] * z + m[15],
  });

  const cubeCorners = (min, max) =>
    [0, 1, 2, 3, 4, 5, 6, 7].map((i) => ({
      x: (i & 1 ? max : min).x,
      y: (i & 2 ? max : min).y,
      z: (i & 4 ? max : min).z,
    }));

  const isMirror = (m) =>
    m[0] * (m[5] * m[10] - m[6] * m[9]) -
      m[4] * (m[1] * m[10] - m[2] * m[9]) +
      m[8] * (m[1] * m[6] - m[2] * m[5]) <
    0;

  // Where points in space are drawn within `view`, the camera's box on the canvas.
  function project(matrix, points, view) {
    const clipped = points.map((point) => transform(matrix, point));
    if (clipped.every((p) => p.w <= 0 || p.z < -p.w) || clipped.every((p) => p.z > p.w)) {
      return [view[0], view[1], view[0], view[1]];
    }
    if (clipped.some((p) => p.w <= 0)) return view; // it reaches behind the camera
    return boxAround(
      clipped.map((p) => ({
        x: view[0] + ((1 + p.x / p.w) / 2) * (view[2] - view[0]),
        y: view[1] + ((1 - p.y / p.w) / 2) * (view[3] - view[1]),
      })),
    );
  }

  // The depth of a mesh's nearest triangle at a point of the canvas, or Infinity. `facing` is 1 if
  // only anticlockwise triangles are drawn, -1 if only clockwise ones, 0 if both.
  function depthAt(x, y, view, { matrix, count, vertex, facing }) {
    const px = ((x - view[0]) / (view[2] - view[0])) * 2 - 1;
    const py = 1 - ((y - view[1]) / (view[3] - view[1])) * 2;
    // In homogeneous coordinates, so a triangle that reaches behind the camera needs no clipping.
    const edge = (p, q) =>
      px * (p.y * q.w - p.w * q.y) + py * (p.w * q.x - p.x * q.w) + (p.x * q.y - p.y * q.x);
    let nearest = Infinity;
    for (let i = 0; i + 2 < count; i += 3) {
      const a = transform(matrix, vertex(i));
      const b = transform(matrix, vertex(i + 1));
      const c = transform(matrix, vertex(i + 2));
      const [u, v, w] = [edge(b, c), edge(c, a), edge(a, b)];
      const area = u * a.w + v * b.w + w * c.w;
      if (!area || area * facing < 0 || u / area < 0 || v / area < 0 || w / area < 0) continue;
      const depth = (u * a.z + v * b.z + w * c.z) / area;
      if (Math.abs(depth) <= 1) nearest = Math.min(nearest, depth);
    }
    return nearest;
  }

  function nearestOf(nodes, depthOf) {
    let [nearest, least] = [null, Infinity];
    for (const node of nodes) {
      const depth = depthOf(node);
      if (depth < least) [nearest, least] = [node, depth];
    }
    return nearest;
  }

  // Of a hit area of Pixi or Phaser: a rectangle, circle, ellipse or polygon.
  function shapeBox(shape) {
    if (shape.getBounds) return boxOf(shape.getBounds());
    if ("left" in shape) return [shape.left, shape.top, shape.right, shape.bottom];
    const points = shape.points ?? [];
    if (typeof points[0] !== "number") return boxAround(points);
    return boxAround(points.flatMap((x, i) => (i % 2 ? [] : [{ x, y: points[i + 1] }])));
  }

  return {
    boxAround,
    boxOf,
    isSolid,
    holds,
    middle,
    cornersOf,
    overlap,
    union,
    multiply,
    transform,
    cubeCorners,
    isMirror,
    project,
    depthAt,
    nearestOf,
    shapeBox,
  };
};
