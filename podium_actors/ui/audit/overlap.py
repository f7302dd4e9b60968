"""Controls and texts that collide, as against those that are meant to lie over each other."""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import product

from podium_actors.ui.audit.findings import Finding, fault
from podium_actors.ui.audit.survey import Place, Survey, has_words, is_control
from podium_actors.ui.screen import Role
from podium_actors.ui.text import fold

# A pile deeper than this has findings enough, and comparing all of it would be quadratic.
_PILE = 16
_CLOSED = (Role.BUTTON, Role.TEXT)  # nothing is meant to be laid on top of these


def overlaps(survey: Survey) -> Iterator[Finding]:
    planes: dict[tuple[int, int], list[Place]] = defaultdict(list)
    for place in survey.shown:
        if _takes_part(place, survey):
            planes[place.element.layer, place.plane].append(place)
    told = set()
    for places in planes.values():
        for earlier, later in _collisions(places, survey):
            # Two buttons that collide are one fault, though their labels collide as well.
            if (pair := _owners(earlier, later)) not in told:
                told.add(pair)
                common = survey.ruler.size(earlier.in_view.clip(later.in_view))
                yield fault("overlap", earlier.element, f"by {common}", later.element)


def _takes_part(place: Place, survey: Survey) -> bool:
    element = place.element
    if survey.is_large(element.rect):
        return False
    if is_control(element):
        return True
    if element.role is Role.TEXT:
        return place.has_words
    # Flutter's texts have no class of their own. Inside a control, such nodes are icons or pins.
    leaf = element.end == element.index + 1
    return element.role is Role.ELEMENT and leaf and has_words(element.label) and not place.control


def _collisions(places: list[Place], survey: Survey) -> Iterator[tuple[Place, Place]]:
    """Each with the first that it runs into, by a grid whose cells are of the mean size."""
    rects = [place.in_view.clip(survey.ruler.bounds) for place in places]
    width = sum(rect.width for rect in rects) // len(rects)
    height = sum(rect.height for rect in rects) // len(rects)
    grid: dict[tuple[int, int], deque[Place]] = defaultdict(lambda: deque(maxlen=_PILE))
    for place, rect in zip(places, rects, strict=True):
        columns = range(rect.left // width, (rect.right - 1) // width + 1)
        rows = range(rect.top // height, (rect.bottom - 1) // height + 1)
        cells = [grid[cell] for cell in product(columns, rows)]
        hit = [other for cell in cells for other in cell if _collide(other, place, survey)]
        if hit:
            yield min(hit, key=lambda other: other.element.index), place
        for cell in cells:
            cell.append(place)


def _collide(earlier: Place, later: Place, survey: Survey) -> bool:
    common, slack = earlier.in_view.clip(later.in_view), survey.ruler.slack
    if min(common.width, common.height) <= slack or earlier.element.contains(later.element):
        return False
    inner, outer = sorted((earlier, later), key=lambda place: place.in_view.area)
    spill = max(inner.in_view.width - common.width, inner.in_view.height - common.height)
    # An icon at the end of a field often sticks out a little.
    if outer.element.role is Role.INPUT and inner.element.role is not Role.INPUT:
        return common.area * 4 < inner.in_view.area * 3
    return spill > slack or not _laid_on(inner, outer)


def _laid_on(inner: Place, outer: Place) -> bool:
    """Whether what lies wholly within another is its label, its badge or its touch area."""
    small, big = inner.element, outer.element
    if small.name and fold(small.name) in fold(big.name):
        return True
    if is_control(small) and is_control(big):
        return inner.in_view.area * 2 < outer.in_view.area
    return not (big.role in _CLOSED and big.name and small.name and inner.has_words)


def _owners(one: Place, other: Place) -> tuple[int, int]:
    first, second = (
        (place.element if is_control(place.element) else place.control or place.element)
        for place in (one, other)
    )
    if first is second or first.contains(second) or second.contains(first):
        return one.element.index, other.element.index
    return first.index, second.index
