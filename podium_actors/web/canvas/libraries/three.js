// Three takes no input and a bundle has no Raycaster in reach, so triangles are tested here.
({
  libraries,
  isSolid,
  union,
  multiply,
  transform,
  cubeCorners,
  isMirror,
  project,
  depthAt,
  nearestOf,
  INERT,
  TOUCHABLE,
}) => {
  libraries.push({
    framework: "three",
    roots: () => [],

    open(root, globals) {
      const scene = root.isScene ? root : root.scene;
      if (!scene?.isScene) return null;
      const camera =
        root.camera ??
        globals.find((value) => value.isCamera) ??
        scene.getObjectByProperty("isCamera", true);
      const renderer = root.renderer ?? globals.find((value) => value.domElement && value.render);
      const marked = document.querySelectorAll('canvas[data-engine^="three.js"]');
      const unmarked = marked.length ? marked : document.querySelectorAll("canvas");
      if (!camera?.isCamera) return null;

      scene.updateMatrixWorld();
      camera.updateMatrixWorld();
      const view = [0, 0, 1, 1];
      const [lens, eye] = [camera.projectionMatrix.elements, camera.matrixWorldInverse.elements];
      const toClip = multiply(lens, eye);
      const materialsOf = (node) => [node.material ?? []].flat();
      const isSeen = (material) =>
        material.visible && !(material.transparent && material.opacity <= 0);
      const isDrawn = (node) => node.layers.test(camera.layers) && materialsOf(node).some(isSeen);

      // A sprite always faces the camera.
      function spriteMatrix(node) {
        const m = node.matrixWorld.elements;
        const at = transform(eye, { x: m[12], y: m[13], z: m[14] });
        const far = node.material.sizeAttenuation || !camera.isPerspectiveCamera ? 1 : -at.z;
        const [w, h] = [Math.hypot(m[0], m[1], m[2]) * far, Math.hypot(m[4], m[5], m[6]) * far];
        const [x, y] = [at.x + (0.5 - node.center.x) * w, at.y + (0.5 - node.center.y) * h];
        return multiply(lens, [w, 0, 0, 0, 0, h, 0, 0, 0, 0, 1, 0, x, y, at.z, 1]);
      }

      function matricesOf(node) {
        if (node.isSprite) return [spriteMatrix(node)];
        const matrix = multiply(toClip, node.matrixWorld.elements);
        if (!node.isInstancedMesh) return [matrix];
        const { array } = node.instanceMatrix;
        return Array.from({ length: node.count }, (_, i) =>
          multiply(matrix, array.subarray(i * 16)),
        );
      }

      function depthOf(node, x, y) {
        const glass = !node.name && materialsOf(node).every((material) => material.transparent);
        if (!(node.isMesh || node.isSprite) || !isDrawn(node) || (glass && !node.parent.name)) {
          return Infinity;
        }
        const {
          index,
          attributes: { position },
        } = node.geometry;
        const vertex = (i) => {
          const at = index ? index.getX(i) : i;
          return { x: position.getX(at), y: position.getY(at), z: position.getZ(at) };
        };
        const side = node.isSprite ? 0 : [1, -1, 0][materialsOf(node)[0].side];
        const facing = isMirror(node.matrixWorld.elements) ? -side : side;
        const mesh = { count: (index ?? position).count, vertex, facing };
        return matricesOf(node).reduce(
          (least, matrix) => Math.min(least, depthAt(x, y, view, { ...mesh, matrix })),
          Infinity,
        );
      }

      return {
        key: scene,
        element: renderer?.domElement ?? (unmarked.length === 1 ? unmarked[0] : null),
        size: [1, 1],
        top: scene.children,
        children: (node) => node.children,
        describe: (node) => ({
          name: node.name,
          type: node.type,
          text: node.text ?? node.userData.text,
          role: node.userData.role,
          hidden: !node.visible || (node.geometry && !node.children.length && !isDrawn(node)),
          input: node.name ? TOUCHABLE : INERT,
        }),
        box(node) {
          const { geometry } = node;
          if (!geometry) return null;
          if (!geometry.boundingBox) geometry.computeBoundingBox();
          const corners = cubeCorners(geometry.boundingBox.min, geometry.boundingBox.max);
          const boxes = matricesOf(node).map((matrix) => project(matrix, corners, view));
          return boxes.some(isSolid) ? boxes.filter(isSolid).reduce(union) : boxes[0];
        },
        hit: ({ x, y }, under) => nearestOf(under, (node) => depthOf(node, x, y)),
      };
    },
  });
};
