"""iOS has no Back key and no key that hides the keyboard: where a person would touch instead."""

import re

from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.reach import touch_point
from podium_actors.ui.screen import Element, LayerKind, Role, Screen
from podium_actors.ui.trees.ios_layers import navigation_bar

_HIDING_KEYS = {"hide keyboard", "dismiss", "dismiss keyboard"}
_BACK = re.compile(
    r"(go )?back|chevron[. ](left|backward)|[<\u2039\u276e\u2190]|zurück|retour|atrás|volver|voltar"
    r"|indietro|terug|tillbaka|wstecz|geri|назад|戻る|返回|뒤로",
    re.IGNORECASE,
)
_ACTION = re.compile(
    r"\b((log|sign) ?(out|off|in|up)|add|apply|buy|call|cancel|clear|close|compose|confirm|create"
    r"|delete|discard|disconnect|dismiss|done|edit|end|erase|exit|filter|leave|menu|new|next|ok|pay"
    r"|post|publish|quit|refresh|remove|reset|save|select|send|share|skip|sort|stop|submit|trash"
    r"|undo|abmelden|abbrechen|bearbeiten|fertig|löschen|schließen|annuler|déconnexion|déconnecter"
    r"|fermer|modifier|supprimer|cancelar|cerrar|editar|eliminar|salir|sair|annulla|elimina|esci"
    r"|выйти|отмена|удалить)\b|ログアウト|キャンセル|削除|編集|閉じる|完了|退出|取消|删除|编辑|关闭|完成"
    r"|로그아웃|취소|삭제|편집|닫기",
    re.IGNORECASE,
)
_PLAIN_CONTAINERS = {
    *("Application", "Window", "Other", "Group", "Unknown"),
    *("ScrollView", "ScrollArea", "Table", "List", "CollectionView"),
}
_ACCESSORY_HEIGHT = 64
_MARGINS = (16, 6)  # clear points around a touch: ample if possible


def back_button(screen: Screen) -> Point | None:
    """Only one that is certainly that: a bar's first button may as well be Edit or Cancel."""
    bar = navigation_bar(screen.elements, screen.bounds)
    for element in screen.descendants(bar) if bar else screen.elements:
        named = element.identifier == "BackButton"
        if bar and element.role in (Role.BUTTON, Role.ELEMENT) and element.label:
            # The system's own starts at the bar's very edge, and bears the last screen's title.
            at_edge = element.role is Role.BUTTON and element.rect.left == bar.rect.left
            titled = at_edge and not _ACTION.search(element.label)
            named |= titled or bool(_BACK.fullmatch(element.label.strip()))
        if named and (point := _reachable(screen, element)):
            return point
    return None


def keyboard_dismisser(screen: Screen, keyboard: Rect) -> Point | None:
    """An iPad's key, or Done in a toolbar on the keyboard. Never Return, which submits."""
    for element in screen.elements:
        is_key = screen.layer_of(element).kind is LayerKind.KEYBOARD
        hides = is_key and element.label.lower() in _HIDING_KEYS
        done = (
            element.label == "Done"
            and abs(keyboard.top - element.rect.top) <= _ACCESSORY_HEIGHT
            and any("Toolbar" in (a.type, a.identifier) for a in screen.ancestors(element))
        )
        if (hides or done) and (point := _reachable(screen, element)):
            return point
    return None


def blank_spot(screen: Screen, keyboard: Rect) -> Point | None:
    """Above the keyboard, and clear of everything that might answer a touch."""
    bar = navigation_bar(screen.elements, screen.bounds)
    top = bar.rect.bottom if bar else screen.bounds.height // 8
    area, width = screen.bounds._replace(top=top, bottom=keyboard.top), screen.bounds.width
    occupied = [e.rect for e in screen.elements if _may_answer(e) and not e.rect.clip(area).empty]
    for margin in _MARGINS:
        for y in range(area.bottom - 2 * margin, area.top, -margin):
            for x in (width // 2, width * 7 // 8, width // 8, width - margin - 1):
                finger = Rect(x - margin, y - margin, x + margin, y + margin)
                if all(finger.clip(rect).empty for rect in occupied):
                    return Point(x, y)
    return None


def _may_answer(element: Element) -> bool:
    if element.clickable or element.type == "Map":  # which has its pins for children
        return True
    plain = element.type in _PLAIN_CONTAINERS and not (element.texts or element.identifier)
    return element.end == element.index + 1 and not plain


def _reachable(screen: Screen, element: Element) -> Point | None:
    point = touch_point(screen, element)
    return point if isinstance(point, Point) else None
