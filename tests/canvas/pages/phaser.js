new Phaser.Game({
  type: Phaser.CANVAS,
  width: WIDTH,
  height: HEIGHT,
  parent: holder,
  scale: { zoom: 0.8 },
  banner: false,
  audio: { noAudio: true },
  fps: { target: 20, forceSetTimeOut: true },
  scene: {
    create() {
      this.cameras.main.setScroll(500, 300);
      const hud = this.add.container(500 + GROUP.x, 300 + GROUP.y).setScale(GROUP.scale);
      hud.name = GROUP.name;
      for (const each of BUTTONS) {
        const { x, y, w, h } = each;
        const shape = this.add.rectangle(x + w / 2, y + h / 2, w, h, 0x3366cc).setName(each.name);
        const { Ellipse } = Phaser.Geom;
        if (each.round) shape.setInteractive(new Ellipse(w / 2, h / 2, w, h), Ellipse.Contains);
        else shape.setInteractive();
        hud.add(shape.setVisible(!each.hidden).on("pointerup", () => fire(each)));
        // As is usual here, a label lies on its button without being its child.
        if (each.text)
          hud.add(this.add.text(x, y, each.text, { fontSize: 26 }).setVisible(!each.hidden));
      }
      this.game.events.once("postrender", () => (window.ready = true));
    },
  },
});
