// What every library draws, on a canvas of 300x200 units that CSS shows at 240x160.
// The buttons are in a group that is moved by (20, 10) and halved, so each is given at twice its size.
window.WIDTH = 300;
window.HEIGHT = 200;
window.GROUP = { name: "hud", x: 20, y: 10, scale: 0.5 };
window.BUTTONS = [
  { name: "playButton", text: "Play", x: 0, y: 0, w: 160, h: 80 },
  { name: "buy", text: "Buy", x: 200, y: 0, w: 120, h: 80, log: "buy 1" },
  { name: "buy", text: "Buy", x: 360, y: 0, w: 120, h: 80, log: "buy 2" },
  { name: "secret", text: "Secret", x: 0, y: 120, w: 160, h: 80, hidden: true },
  { name: "locked", text: "Locked", x: 220, y: 130, w: 120, h: 60 },
  { name: "shield", x: 200, y: 120, w: 160, h: 80, over: true },
  { name: "card", x: 0, y: 240, w: 320, h: 120 },
  { name: "badge", x: 100, y: 230, w: 120, h: 140, over: true, round: true },
];
window.fired = [];
window.fire = (button) => fired.push(button.log ?? button.name);

// A larger canvas comes first, and belongs to no library.
document.body.style.margin = 0;
document.body.insertAdjacentHTML(
  "afterbegin",
  `<canvas width="320" height="210" style="display: block"></canvas>
   <div id="holder" style="position: absolute; left: 30px; top: 220px; width: 300px; height: 200px">
   </div><style>#holder canvas { display: block }</style>`,
);

window.newCanvas = () => {
  const canvas = holder.appendChild(document.createElement("canvas"));
  return Object.assign(canvas, { width: WIDTH, height: HEIGHT });
};
window.shrink = (element) => Object.assign(element.style, { width: "240px", height: "160px" });

// For a camera with a field of 60 degrees, the distance at which a unit is a unit of the canvas.
window.DISTANCE = HEIGHT / 2 / Math.tan(Math.PI / 6);
