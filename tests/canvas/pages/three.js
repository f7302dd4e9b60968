import("/lib/three/build/three.module.js").then((THREE) => {
  const renderer = new THREE.WebGLRenderer({ canvas: newCanvas() });
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(WIDTH, HEIGHT);
  shrink(renderer.domElement);
  const scene = new THREE.Scene();
  const camera = new THREE.PerspectiveCamera(60, WIDTH / HEIGHT, 10, 1000);
  camera.position.set(WIDTH / 2, -HEIGHT / 2, DISTANCE);
  const hud = Object.assign(new THREE.Group(), { name: GROUP.name });
  hud.position.set(GROUP.x, -GROUP.y, 0);
  hud.scale.setScalar(GROUP.scale);
  scene.add(hud);
  // What is on top comes first, so that only depth can tell.
  for (const each of [...BUTTONS].sort((a, b) => Boolean(b.over) - Boolean(a.over))) {
    const geometry = each.round ? new THREE.CircleGeometry(0.5) : new THREE.PlaneGeometry();
    const mesh = new THREE.Mesh(geometry, new THREE.MeshBasicMaterial());
    Object.assign(mesh, { name: each.name, visible: !each.hidden, userData: { each } });
    mesh.position.set(each.x + each.w / 2, -each.y - each.h / 2, each.over ? 1 : 0);
    mesh.scale.set(each.w, each.h, 1);
    hud.add(mesh);
  }
  renderer.render(scene, camera);
  renderer.domElement.addEventListener("pointerup", ({ offsetX, offsetY }) => {
    const ray = new THREE.Raycaster();
    ray.setFromCamera(new THREE.Vector2(offsetX / 120 - 1, 1 - offsetY / 80), camera);
    const [first] = ray.intersectObjects(hud.children.filter((mesh) => mesh.visible));
    if (first) fire(first.object.userData.each);
  });
  if (!window.UNPUBLISHED) window.__PODIUM_CANVAS__ = { scene, camera, renderer };
  window.ready = true;
});
