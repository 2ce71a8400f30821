"""What the slope job assumes, as every summary and report states it."""

from collections.abc import Collection

from groundfit.engineering.assumptions import Assumption, state
from groundfit.engineering.slope.section import Section
from groundfit.messages import Message, phrase

_PLANE_STRAIN = Assumption(
    phrase("limit equilibrium holds in two dimensions, with Mohr-Coulomb strength"),
    r"3 ?d (wedge|failure|slide)|三维",
)
_UNSUPPORTED = Assumption(
    phrase("no wall, nail or anchor holds the slope"),
    r"reinforced|(soil )?nail(s|ed)|anchor(s|ed)|geogrids?|retaining wall|piled|锚[杆索固]|土钉|挡土?墙|抗滑桩|加筋",
    topic=r"support|reinforcement|支护(形式|方式)?",
    inside=r"un(supported|reinforced)",
)
OF_UNIFORM_SLOPES = (
    _PLANE_STRAIN,
    Assumption(
        phrase("the slope is one face of one soil, and slides on a circle with no tension crack"),
        r"layered|stratified|benched|(weak|soft) (layer|seam)|jointed|bedding|wedge|toppl\w+|planar|tension crack"
        r"|顺层|软弱夹层|楔形|倾倒|平面滑动|折线|[张拉]裂缝",
        topic=r"(failure|slip) (mode|type|mechanism|surface)|破坏(模式|类型|形式)|滑面(形状|类型)",
        inside=r"circ\w+|rotational|圆弧",
    ),
    _UNSUPPORTED,
    Assumption(phrase("no water stands against the face"), r"submerged|(rapid )?draw ?down|ponded|水位骤降|浸水|淹没"),
    Assumption(
        phrase("the only pore pressure is that of ru or the water depth"),
        r"saturated|seepage|wet|饱和|暴雨|渗流",
        allowed=lambda values: values.get("ru", 0) > 0 or "water_depth" in values,
    ),
    Assumption(
        phrase("the only earthquake load is that of the seismic coefficient"),
        r"seismic|earthquake|地震",
        allowed=lambda values: values.get("seismic", 0) > 0,
    ),
    Assumption(
        phrase("the only load on the crest is the surcharge"),
        r"surcharged?|crane|stockpile|堆载|超载",
        allowed=lambda values: values.get("surcharge", 0) > 0,
    ),
)


def of_section(section: Section, varied: Collection[str] = ()) -> Message:
    """With what the section leaves out, because a forgotten water line looks like a dry slope.

    `varied` are the kinds of parameter that a sample gives values of its own.
    """
    is_wet = section.water or any(layer.ru for layer in section.layers) or "ru" in varied
    shakes = section.seismic or "seismic" in varied
    statements = [
        phrase("pore pressures are steady, as given") if is_wet else phrase("the ground is dry"),
        phrase("the earthquake is a static horizontal force") if shakes else phrase("there is no earthquake"),
    ]
    if not (section.crack and section.crack.depth):
        statements.append(phrase("there is no tension crack"))
    return state([_PLANE_STRAIN, _UNSUPPORTED, *(Assumption(statement, "") for statement in statements)])
