"""The formulas behind a design, and what they assume. Every summary, report and batch sheet states them."""

from collections.abc import Iterator

from groundfit.engineering.assumptions import Assumption, state
from groundfit.messages import Message, phrase

_SIDE = r"(side ?wall|end ?wall|side|wall|face)"
_WHICH_SIDE = r"(one|1|single|vertical|north|south|east|west|left|right|front|end)"
_SEVERAL = r"(both|two|double|2|three|3|four|4|all|multiple|several)"
_COMPASS = r"(north|south|east|west)(ern)?"
_BELOW = r"(below|beneath|under(neath)?)"
_MACHINE = r"(loader|lhd|bogger|mucker|scoop|truck|jumbo|vehicle|equipment)s?"
_ON_FILL = r"(on|over|across) (top of )?(the )?(back ?|paste ?)?(fill|paste)"
_FROM_BELOW = (
    r"under ?(cut|min(e|ed|ing))\w*|u/c|^uc$|under ?hand|sill (mat|pillar|beam)|(horizontal|base|bottom|roof) exposure"
    rf"|(exposed|mined|mining|stoping) (from )?{_BELOW}"
    rf"|(stope|level|panel|lift|ore) {_BELOW} (to|will) be (mined|taken)"
    rf"|(work(s|ing)?|entry|people|personnel) {_BELOW} (the )?(back)?fill|fill (as )?(the )?(roof|back)"
    r"|(drift|drive|driven|develop\w*|tunnel\w*|mined|mining) (back )?through (the )?(back ?|paste ?)?(fill|paste)"
    r"|下向|假[顶底]|人工[顶底][板柱]|掏底|[底下][部面板][暴揭]露|[底下][部方][^,;。、]{0,6}?(回采|开采|采空)"
    r"|[顶底]柱[^,;。、]{0,4}?回[收采]|回[收采][顶底]柱|顶板[为是]充填体|充填体(顶板|[作做为]+顶板|下作业)|充填体[中内]掘进"
)
_SEVERAL_SIDES = (
    rf"{_SEVERAL} (exposed |vertical )?{_SIDE}[sd]?|({_SEVERAL}|corner) exposures?|exposed corner"
    rf"|exposed (on |to )?(the )?{_COMPASS} ?(and|&|\+|,) ?{_COMPASS}"
    rf"|{_COMPASS} ?(and|&|\+) ?{_COMPASS} ({_SIDE}s? )?expos\w+"
    r"|([两双三四多]|[2-4] ?)个?[侧面帮]+([暴揭]露|临空)"
)
_LOADS = (
    rf"surcharged?|(working|mucking|tramming) (floor|platform|surface)|(tram|muck|driv|travel)\w* {_ON_FILL}"
    rf"|{_MACHINE} (\w+ ){{0,2}}{_ON_FILL}|(dumped|tipped|stockpiled?|stored) (on top|{_ON_FILL})"
    r"|超载|附加荷载|堆载|充填[体面]上[^,;。、]{0,6}?(行走|行驶|作业|出矿|堆)|[上顶][部面方]堆|作业(底板|平台)"
)
ASSUMPTIONS = (
    Assumption(
        phrase("the fill rests on a floor and is not undercut, and only one vertical side of it is exposed"),
        outside=f"{_FROM_BELOW}|{_SEVERAL_SIDES}",
        topic=(
            r"(\w+ )?(exposures?|exposed)( (type|mode|case|condition|kind|faces?|walls?|sides?|surfaces?))?"
            r"|(type|kind|mode) of exposure|((number|no) of )?(exposed (faces|walls|sides)|(faces|walls|sides) exposed)"
            r"|(充填体)?[暴揭]露(方式|形式|类型|面|面数量?|部位|位置|情况|条件|状态)?|临空面"
        ),
        inside=(
            rf"^({_WHICH_SIDE} )*({_SIDE}|{_WHICH_SIDE}|lateral)( only)?( exposed| exposure)?$"
            r"|^([单一东南西北][侧面帮]+|侧[壁帮向面])([暴揭]露)?$"
        ),
    ),
    Assumption(phrase("no load stands on the fill"), outside=_LOADS),
    Assumption(phrase("the fill has no friction, and is fully bonded to the two walls beside that side"), outside=""),
)


def about_method(has_line: bool) -> Iterator[Message]:
    yield Message(
        "fill_formula",
        "The required strength is Mitchell's (1982) for an exposed face of height H and length L: safety factor x "
        "unit weight x H / (1 + H/L).",
    )
    yield state(ASSUMPTIONS)
    if has_line:
        yield Message(
            "line_formula",
            "The loss along the line is Buckingham and Reiner's, for a Bingham paste in laminar flow in a full, "
            "straight pipe.",
        )
