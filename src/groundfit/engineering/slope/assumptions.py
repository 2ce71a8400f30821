"""What the slope job assumes, as every summary and report states it."""

from collections.abc import Collection

from groundfit.engineering.assumptions import Assumption, state
from groundfit.engineering.slope.section import Section
from groundfit.messages import Message, phrase

_SOIL = r"(fill|clay|silt|sand|gravel|peat|mud|soil|colluvium|alluvium|till|(bed)?rock|shale|\w+stone)s?"
_LAYERS = (
    r"layered|stratified|inter(bedded|layers?)|laminated|varved|seams?|(two|three|[2-9]|multi|several) ?layers?"
    rf"|(weak|soft|thin|{_SOIL}) (\w+ )?(layers?|seams?|bands?|lens(es)?|partings?)"
    r"|weak (zones?|planes?)|soft foundation"
    rf"|{_SOIL} (over|on|above)( \w+){{0,2}} {_SOIL}|(over|under)(lain|lying|lies)"
    r"|(软弱|泥质)?夹层|互层|软弱[层面带]|下卧|下伏|上覆|[双两二三多]层土|土岩|二元结构|上部.+下部|上[软硬]下[软硬]|软基|软土地基"
)
_OLD_SLIDES = (
    r"(existing|old|ancient|relict|previous|past|former|active) (land)?(slip|slide|failure|shear)s?"
    r"|slickensid\w+|shear zones?|reactivat\w+|fault(ed| zone)|[老古]滑坡|滑[动坡]?带|(既有|已有|[老古])滑动?面|断层"
)
_CRACKS = r"(tension )?crack(s|ed|ing)?|fissures|[张拉]*裂缝|开裂|拉裂|裂隙发育"
_BENCHES = r"bench(es|ed)|berms|with (a )?berm|terraced|[两多分]级边?坡|级(放坡|台阶|开挖)|马道|[设有]平台|台阶[式状]"
_NOT_CIRCLES = r"jointed|bedding|wedge|toppl\w+|planar|顺层|节理|楔形|倾倒|平面滑动|折线"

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
        "|".join((_LAYERS, _OLD_SLIDES, _CRACKS, _BENCHES, _NOT_CIRCLES)),
        topic=r"(failure|slip) (mode|type|mechanism|surface)|破坏(模式|类型|形式)|滑面(形状|类型)",
        inside=r"circ\w+|rotational|圆弧",
    ),
    _UNSUPPORTED,
    Assumption(
        phrase("no water stands against the face"),
        r"submerged|(rapid )?draw ?down|pond(ed|ing)|flood(ed|ing)|(river|lake|pond|reservoir|stream) at( the)? toe"
        r"|水位骤降|浸水|淹没|库水|临[河水]|坡脚有?积水",
    ),
    Assumption(
        phrase("the only pore pressure is that of ru or the water depth"),
        r"saturated|seep(age|s|ing)?|wet|waterlogged|artesian|perched|springs? (at|on|in|near|line)|heavy rain(fall)?"
        r"|(high|shallow) (ground ?water|water (table|level))"
        r"|(ground ?water|water table)( level)?( is)? (high|shallow|at)"
        r"|饱和|[暴降]雨|渗[流水出]|[涌出冒]水|泉[水眼]|承压水|滞水|地下水位?[较很偏]?(高|浅|丰富)|高水位|富水",
        allowed=lambda values: values.get("ru", 0) > 0 or "water_depth" in values,
    ),
    Assumption(
        phrase("the only earthquake load is that of the seismic coefficient"),
        r"seismic|earthquake|地震",
        allowed=lambda values: values.get("seismic", 0) > 0,
    ),
    Assumption(
        phrase("the only load on the crest is the surcharge"),
        r"surcharged?|cranes?|stockpiles?|spoil heaps?|(traffic|vehicle|building|crest) load(s|ing)?"
        r"|(buildings?|houses?|structures?|road|railway|traffic|trucks?|tanks?|footings?|loads?)"
        r" (on|at|near|behind|above)( the)? (crest|top|slope)"
        r"|堆[载土料]|超载|吊车|塔吊|(车辆|交通|建筑)荷载|坡顶[^无没未不]{0,4}(建筑|房|楼|道路|公路|铁路|荷载)",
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
