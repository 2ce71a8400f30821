"""The known forces on each slice: weight, water, surcharge and earthquake, and the strength of its base."""

from groundfit.core.sample import Array
from groundfit.engineering.slope.compiled.options import inner
from groundfit.engineering.slope.compiled.records import Profile


@inner
def _water_on_wall(unit_weight: float, level: float, foot: float, top: float, pivot: float) -> tuple[float, float]:
    """The force of still water on a vertical face, and its moment about the elevation `pivot`."""
    deep, shallow = max(level - foot, 0.0), max(level - top, 0.0)
    force = unit_weight * (deep**2 - shallow**2) / 2
    return force, force * (level - pivot) - unit_weight * (deep**3 - shallow**3) / 3


@inner
def _share_push(slices: Array, count: int, start: float, end: float, force: float, moment: float, pivot: float) -> None:
    """Shares a horizontal force among the slices between two x, and keeps its moment about the elevation `pivot`.

    On one slice alone, it would give that slice's base a say in the factor however narrow it was.
    """
    start, end = max(start, slices[0].left), min(end, slices[count - 1].right)
    for i in range(count):
        piece = slices[i]
        width = min(piece.right, end) - max(piece.left, start)
        if width > 0:
            piece.push += force * width / (end - start)
            piece.couple += (moment + force * (pivot - piece.y)) * width / (end - start)


@inner
def _add_water_on_faces(profile: Profile, count: int) -> None:
    """On vertical steps of the ground, and in the crack. It spreads as far into the slide as the wall is high."""
    strips, slices, unit_weight = profile.strips, profile.slices, profile.water_unit_weight
    foot = slices[0].y - slices[0].sine * slices[0].length / 2
    for i in range(count):
        piece = slices[i]
        strip = strips[piece.strip]
        if i and piece.strip == slices[i - 1].strip:
            continue
        top = strip.ground + strip.gradient * (piece.left - strip.left)
        if abs(top - foot) > profile.tolerance:
            force, moment = _water_on_wall(unit_weight, strip.face_water, foot, top, piece.y)
            behind_wall = piece.left + (top - foot if i else abs(top - foot))
            if force:
                start, end = min(piece.left, behind_wall), max(piece.left, behind_wall)
                _share_push(slices, count, start, end, -force, -moment, piece.y)
        foot = profile.ground[piece.strip, 1]

    last = slices[count - 1]
    strip = strips[last.strip]
    foot = last.y + last.sine * last.length / 2
    top = strip.ground + strip.gradient * (last.right - strip.left)
    level = min(foot + profile.crack_water, top)
    pond = strip.water + strip.water_gradient * (last.right - strip.left)
    if pond > top:  # a crack under water is full
        level = pond
    elif last.strip + 1 < len(strips) and strip.right - last.right < profile.tolerance:
        behind = strips[last.strip + 1]
        if behind.ground < top - profile.tolerance:  # the slide takes the whole of a wall, with water behind it
            level = max(level, behind.face_water)
    force, moment = _water_on_wall(unit_weight, level, foot, top, last.y)
    if force:
        _share_push(slices, count, last.right - abs(top - foot), last.right, force, moment, last.y)


@inner
def load_slices(profile: Profile, count: int) -> None:
    strips, bands, soils, slices = profile.strips, profile.bands, profile.soils, profile.slices
    for i in range(count):
        piece = slices[i]
        strip = strips[piece.strip]
        along, width = piece.x - strip.left, piece.right - piece.left
        height = strip.ground + strip.gradient * along - piece.y

        # Down through the bands: the vertical stress at the base, and its first moment about the base.
        stress, moment, top = 0.0, 0.0, max(height, 0.0)
        for b in range(strip.first, strip.stop):
            piece.soil = bands[b].soil
            soil = soils[piece.soil]
            below = bands[b + 1].top + bands[b + 1].gradient * along - piece.y if b + 1 < strip.stop else -1e30
            bottom = max(below, 0.0)
            part = (soil.saturated_unit_weight if bands[b].wet else soil.unit_weight) * (top - bottom)
            stress += part
            moment += part * (top + bottom) / 2
            top = bottom
            if below < -piece.sag - profile.tolerance:
                break

        soil = soils[piece.soil]
        head = strip.water + strip.water_gradient * along - piece.y
        pond = profile.water_unit_weight * max(head - height, 0.0) * width
        piece.weight = stress * width
        piece.load = pond + (strip.load + strip.load_gradient * along) * width
        piece.push = profile.seismic * piece.weight - pond * strip.gradient
        piece.couple = profile.seismic * moment * width - pond * strip.gradient * height
        piece.pore_pressure = soil.ru * stress if soil.ru >= 0 else profile.water_unit_weight * max(head, 0.0)
        piece.cohesion = soil.cohesion + soil.gain * max(soil.datum - piece.y, 0.0)
        piece.friction = soil.friction

    _add_water_on_faces(profile, count)
    for i in range(count):
        piece = slices[i]
        vertical = piece.weight + piece.load
        piece.normal = vertical * piece.cosine - piece.push * piece.sine - piece.pore_pressure * piece.length
        piece.driving = vertical * piece.sine + piece.push * piece.cosine
        piece.resisting = piece.cohesion * piece.length + piece.normal * piece.friction
