// Shapes whose boxes mislead: a hole, instances, a sprite, a mirror image, and a floor that
// reaches behind the camera. The globals are the ones that podium looks for.
import * as THREE from "/lib/three/build/three.module.js";

const renderer = new THREE.WebGLRenderer();
renderer.setSize(300, 200);
document.body.style.margin = 0;
document.body.append(renderer.domElement);
window.scene = new THREE.Scene();
window.camera = new THREE.PerspectiveCamera(60, 1.5, 0.1, 100);
camera.position.set(0.3, 1, 6);
camera.lookAt(0, 0, 0);

const material = new THREE.MeshBasicMaterial();
function add(name, object, x, y, z) {
  scene.add(Object.assign(object, { name }));
  object.position.set(x, y, z);
  return object;
}
add("ring", new THREE.Mesh(new THREE.TorusGeometry(1.5, 0.45), material), 0, 0, 1).rotateY(0.4);
add("floor", new THREE.Mesh(new THREE.PlaneGeometry(40, 40), material), 0, -2, 0).rotateX(
  -Math.PI / 2,
);
add("wall", new THREE.Mesh(new THREE.PlaneGeometry(9, 9), material), 0, 0, 3).rotateY(Math.PI);
add("behind", new THREE.Mesh(new THREE.BoxGeometry(), material), 0, 0, 9);
add("marker", new THREE.Sprite(), 3.5, 2, 0).scale.set(2, 2, 1);
add("mirrored", new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material), -3.5, 2, 0).scale.x = -1;
const crates = add(
  "crates",
  new THREE.InstancedMesh(new THREE.BoxGeometry(2, 2, 2), material, 2),
  0,
  -1,
  0,
);
[-4, 4].forEach((x, i) => crates.setMatrixAt(i, new THREE.Matrix4().makeTranslation(x, 0, 0)));
renderer.render(scene, camera);

window.cast = (x, y) => {
  const ray = new THREE.Raycaster();
  ray.setFromCamera(new THREE.Vector2(x / 150 - 1, 1 - y / 100), camera);
  return ray.intersectObjects(scene.children)[0]?.object.name ?? "nothing";
};
window.ready = true;
