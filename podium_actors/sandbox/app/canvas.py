"""Draws windows with Pillow and the font that it bundles."""

from PIL import Image, ImageDraw, ImageFont

from podium_actors.sandbox.app.views import Rect, View, Window

INK, FAINT, ACCENT, PAPER, MIST = "#1b1b1f", "#85858f", "#2f5bd3", "#ffffff", "#e4e6ee"


class Canvas:
    def __init__(self, size: tuple[int, int], scale: float, zoom: float) -> None:
        self.image = Image.new("RGB", (round(size[0] * zoom), round(size[1] * zoom)))
        self._draw = ImageDraw.Draw(self.image)
        self._screen = Rect(0, 0, *self.image.size)
        self._zoom = zoom
        self._unit = scale * zoom
        self._fonts = {size: ImageFont.load_default(size * self._unit) for size in (12, 15, 21)}

    def paint(self, window: Window) -> None:
        if window.modal:
            self.image.paste(self.image.point(lambda level: level // 2))
        frame = self._frame(window.root)
        if not frame.empty:
            self._draw.rectangle(frame, MIST if window.layer in {"keyboard", "bar"} else PAPER)
        self._view(window.root)

    def toast(self, text: str) -> None:
        x, y = self._screen.width / 2, self._screen.height * 0.8
        half = self._fonts[15].getlength(text) / 2 + 20 * self._unit
        frame = Rect(x - half, y, x + half, y + 40 * self._unit)
        self._draw.rounded_rectangle(frame, 20 * self._unit, INK)
        self._text(frame, text, PAPER, centred=True)

    def _frame(self, view: View) -> Rect:
        return Rect(*(round(edge * self._zoom) for edge in view.frame))

    def _view(self, view: View) -> None:
        frame = self._frame(view)
        if not frame.empty:
            self._control(view, frame)
        visible = frame.within(self._screen)
        before = self.image.copy() if view.on_scroll and not visible.empty else None
        for child in view.children:
            self._view(child)
        if before:
            # Pillow cannot clip, so what spilt out of a scrolling view is painted over again.
            box = (int(visible.left), int(visible.top), int(visible.right), int(visible.bottom))
            before.paste(self.image.crop(box), box)
            self.image.paste(before)

    def _control(self, view: View, frame: Rect) -> None:
        radius = 6 * self._unit
        match view.role:
            case "button":
                self._draw.rounded_rectangle(frame, radius, ACCENT if view.enabled else MIST)
                self._text(frame, view.label, PAPER if view.enabled else FAINT, centred=True)
            case "key" | "tab" | "icon":
                self._draw.rounded_rectangle(frame, radius, PAPER if view.role == "key" else MIST)
                self._text(frame, view.label, INK, size=12, centred=True)
            case "field":
                self._field(view, frame)
            case "checkbox" | "switch" | "radio":
                self._toggle(view, frame)
            case "title":
                self._text(frame, view.label, INK, size=21)
            case "group" if view.description:
                self._draw.rounded_rectangle(frame, radius, PAPER, FAINT, round(self._unit))
            case "label":
                self._text(frame, view.label, INK)

    def _field(self, view: View, frame: Rect) -> None:
        unit = self._unit
        outline = ACCENT if view.focused else FAINT
        self._draw.rounded_rectangle(frame, 6 * unit, PAPER, outline, max(1, round(unit)))
        inner = frame._replace(left=frame.left + 10 * unit, right=frame.right - 10 * unit)
        # The bundled font has no bullet.
        text = view.text.replace("•", "*")
        if view.focused and view.editor:
            left, right = (
                min(inner.right, inner.left + self._fonts[15].getlength(text[:end]))
                for end in view.editor.selection
            )
            mark = (left, frame.top + 12 * unit, right + unit, frame.bottom - 12 * unit)
            self._draw.rectangle(mark, ACCENT if left == right else MIST)
        self._text(inner, text or view.hint, INK if text else FAINT)

    def _toggle(self, view: View, frame: Rect) -> None:
        unit, y = self._unit, frame.centre[1]
        right = frame.left + (36 if view.role == "switch" else 20) * unit
        self._draw.rounded_rectangle(
            (frame.left, y - 10 * unit, right, y + 10 * unit),
            (3 if view.role == "checkbox" else 10) * unit,
            ACCENT if view.checked else PAPER,
            FAINT,
            max(1, round(unit)),
        )
        self._text(frame._replace(left=right + 10 * unit), view.label, INK)

    def _text(
        self, frame: Rect, text: str, colour: str, size: int = 15, *, centred: bool = False
    ) -> None:
        font, line = self._fonts[size], " ".join(text.split())[:200]
        if font.getlength(line) > frame.width:
            font = self._fonts[12]
        while len(line) > 1 and font.getlength(line) > frame.width:
            line = line[: len(line) * 9 // 10]
        x, y = frame.centre
        if line:
            anchor = "mm" if centred else "lm"
            self._draw.text((x if centred else frame.left, y), line, colour, font, anchor)
