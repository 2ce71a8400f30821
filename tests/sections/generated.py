"""Generated sections, of many kinds, for checking the slope searches."""

import numpy as np

KINDS = (
    "plain",
    "benches",
    "vertical",
    "embankment",
    "seam",
    "pinch",
    "pond",
    "crack",
    "undrained",
    "sand",
    "surveyed",
)


def _ground(kind, rng, height):
    """Rising to the right, with its toe at the origin."""
    points, faces = [(0.0, 0.0)], rng.integers(2, 6) if kind == "benches" else 2 if kind == "vertical" else 1
    step = rng.integers(2)
    for face, share in enumerate(rng.dirichlet(np.full(faces, 6))):
        angle = (
            rng.uniform(30, 70) if kind == "benches" else rng.uniform(16, 34 if kind in ("sand", "undrained") else 50)
        )
        run = 0 if kind == "vertical" and face == step else share * height / np.tan(np.radians(angle))
        x, y = points[-1]
        points.append((x + run, y + share * height))
        if face < faces - 1:
            points.append((x + run + rng.uniform(0.1, 0.5) * height, y + share * height))
    x, y = points[-1]
    if kind == "embankment":
        crest = x + rng.uniform(0.4, 1.5) * height
        points += [(crest, y), (crest + rng.uniform(1.2, 3) * height, rng.uniform(-0.1, 0.4) * height)]
    x, y = points[-1]
    ground = np.array([(-3 * height, 0.0), *points, (x + 3.5 * height, y)])
    if kind == "surveyed":
        x = np.linspace(ground[0, 0], ground[-1, 0], 60)
        ground = np.column_stack([x, np.interp(x, *ground.T) + rng.normal(0, 0.012 * height, 60)])
    return ground


def _beneath(ground, left, right):
    """A straight line between two elevations, brought down to the ground where it would be above it."""
    gap = np.interp(ground[:, 0], ground[[0, -1], 0], [left, right]) - ground[:, 1]
    points = []
    for i, (x, y) in enumerate(ground):
        if i and gap[i] * gap[i - 1] < 0:
            points.append(ground[i - 1] + (ground[i] - ground[i - 1]) * gap[i - 1] / (gap[i - 1] - gap[i]))
        if gap[i] >= 0 or i in (0, len(ground) - 1):
            points.append((x, y + min(gap[i], 0)))
    return np.array(points)


def random_section(seed):
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    height = rng.uniform(5, 60)
    ground = _ground(kind, rng, height)
    left, right = ground[[0, -1], 0]

    def soil(top, **own):
        cohesion, friction = rng.uniform(0.02, 0.12) * 19 * height, rng.uniform(15, 38)
        return {"top": top, "unit_weight": rng.uniform(17, 22), "cohesion": cohesion, "friction_angle": friction} | own

    def stratum(at_toe, dip):
        return _beneath(ground, at_toe + dip * left, at_toe + dip * right)

    layers = [soil(ground, cohesion=0.0, friction_angle=rng.uniform(32, 42)) if kind == "sand" else soil(ground)]
    section = {"title": kind}
    level, dip = rng.uniform(-0.4, 0.3) * height, rng.uniform(-0.05, 0.08)
    if kind == "seam":
        dip, thickness = rng.uniform(-0.08, 0.25), rng.uniform(0.003, 0.04) * height
        weak = {"cohesion": rng.uniform(0, 0.01) * 19 * height, "friction_angle": rng.uniform(8, 18)}
        layers += [soil(stratum(level, dip), **weak), soil(stratum(level - thickness, dip))]
    elif kind == "undrained":
        gain = {"per_metre": rng.uniform(0, 2.5), "below": 0.0}
        strength = rng.uniform(0.1, 0.25) * 19 * height
        layers.append(soil(stratum(-0.001 * height, 0), cohesion=strength, friction_angle=0.0, cohesion_gain=gain))
    elif kind == "pinch":
        floor = -rng.uniform(0.2, 0.5) * height
        lens = np.array([(-1.5 * height, floor), (rng.uniform(0, 1) * height, 0.3 * floor), (3 * height, floor)])
        layers += [soil(lens, friction_angle=rng.uniform(5, 15)), soil(stratum(floor, 0))]
    elif rng.random() < 0.6:
        layers.append(soil(stratum(level, dip)))
    section["base"] = min(layer["top"][:, 1].min() for layer in layers) - rng.uniform(0.05, 0.8) * height
    if kind == "pond":
        pond = rng.uniform(0.15, 1.3) * height
        section["water"] = np.array([(left, pond), (right, pond)])
    elif rng.random() < 0.4:
        section["water"] = stratum(rng.uniform(-0.1, 0.2) * height, rng.uniform(0, 0.12))
    elif rng.random() < 0.25:
        layers[0]["ru"] = rng.uniform(0.05, 0.3)
    if kind == "crack":
        depth = rng.uniform(0.05, 0.25) * height
        section["crack"] = {"depth": depth, "water": depth * rng.choice([0, 0.5, 1])}
    if rng.random() < 0.3:
        section["seismic"] = rng.uniform(0.05, 0.2)
    loads = []
    if rng.random() < 0.3 and kind != "sand":
        start = ground[ground[:, 1] > 0.95 * height][0, 0] + rng.uniform(0, 0.2) * height
        loads.append({"x": [start, start + rng.uniform(0.2, 1) * height], "pressure": rng.uniform(1, 4) * height})
    if rng.random() < 0.5:
        for line in {
            id(line): line for line in [section.get("water"), *(layer["top"] for layer in layers)] if line is not None
        }.values():
            line[:] = line[::-1] * (-1, 1)
        loads = [load | {"x": [-load["x"][1], -load["x"][0]]} for load in loads]
    if "water" in section:
        section["water"] = section["water"].tolist()
    layers = [layer | {"name": f"soil {i}", "top": layer["top"].tolist()} for i, layer in enumerate(layers, 1)]
    return section | {"layer": layers, "load": loads}


def rock_face(seed):
    """A seam of any thickness and dip that comes out on the face and on the crest, and the plane along its middle."""
    rng = np.random.default_rng(seed)
    height, face = rng.uniform(8, 80), rng.choice([rng.uniform(35, 88), 90], p=[0.85, 0.15])
    dip, thickness = np.radians(rng.uniform(12, face - 4)), 10 ** rng.uniform(-3.3, -0.3)
    run = 0 if face == 90 else height / np.tan(np.radians(face))
    foot = rng.choice([0, rng.uniform(0, 0.6)]) * height
    left, right = -2 * height, run + height / np.tan(dip) + 2 * height
    rock = {"unit_weight": 24, "cohesion": rng.uniform(4, 10) * height, "friction_angle": rng.uniform(32, 45)}
    seam = {"unit_weight": 24, "cohesion": rng.uniform(0, 0.4) * height, "friction_angle": rng.uniform(10, 28)}

    def plane(y):
        x = y * run / height
        end = x + (height - y) / np.tan(dip)
        return [[x, y], [end, height]]

    def top(y):
        return [[left, 0], [0, 0], *plane(y), [right, height]]

    tops = [[left, 0], [0, 0], [run, height], [right, height]], top(foot + thickness), top(foot)
    names = ("rock", "seam", "footwall")
    layers = [soil | {"name": name, "top": line} for name, soil, line in zip(names, (rock, seam, rock), tops)]
    section = {"title": "rock face", "base": -0.5 * height, "layer": layers, "load": []}
    if rng.random() < 0.3:
        section["seismic"] = rng.uniform(0.03, 0.15)
    if rng.random() < 0.25:
        section["crack"] = {"depth": rng.uniform(0.03, 0.15) * height, "water": rng.uniform(0, 0.03) * height}
    if rng.random() < 0.25:
        section["water"] = [[left, 0], [0, 0], [run + 0.5 * height, 0.5 * height], [right, 0.6 * height]]
    elif rng.random() < 0.3:
        layers[1]["ru"] = rng.uniform(0.05, 0.5)
    return section, plane(foot + thickness / 2)


def scaled(section, by, shift=(1000, -50)):
    """Larger, stronger in proportion and moved, so that its factor is the same."""

    def line(points):
        return (np.array(points) * by + shift).tolist()

    layers = []
    for layer in section["layer"]:
        layers.append(layer | {"top": line(layer["top"]), "cohesion": layer["cohesion"] * by})
        if "cohesion_gain" in layer:
            layers[-1]["cohesion_gain"] = layer["cohesion_gain"] | {
                "below": layer["cohesion_gain"]["below"] * by + shift[1]
            }
    loads = [
        {"x": np.multiply(load["x"], by) + shift[0], "pressure": load["pressure"] * by} for load in section["load"]
    ]
    water = line(section["water"]) if "water" in section else None
    crack = {key: value * by for key, value in section.get("crack", {}).items()} or None
    base = section["base"] * by + shift[1]
    return section | {"base": base, "layer": layers, "load": loads, "water": water, "crack": crack}
